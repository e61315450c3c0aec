// The one chart. Its title and key are painted on the canvas, so that a saved image has them.

const themed = (/** @type {string} */ name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
const markers = ["circle", "triangle", "rect", "rectRot", "crossRot"];
const dashes = [[], [7, 3], [2, 3]];
const crowded = 60;

function seriesStyle(/** @type {number} */ index) {
  const colours = themed("series").split(/\s+/);
  const colour = colours[index % colours.length];
  return { borderColor: colour, backgroundColor: colour, pointStyle: markers[index % markers.length], borderWidth: 2 };
}

const lineStyle = (/** @type {string} */ borderColor) =>
  ({ borderColor, showLine: true, pointRadius: 0, pointStyle: "line" });
const nothing = () => aside("These figures are all zero or missing.");

// Paints the paper, which a saved image would lack, and each point's interval.
const painter = {
  id: "painter",
  beforeDraw(/** @type {typeof Chart} */ { ctx, width, height }) {
    ctx.fillStyle = themed("paper");
    ctx.fillRect(0, 0, width, height);
  },
  /** @type {(chart: typeof Chart, dataset: { index: number }) => void} */
  afterDatasetDraw({ ctx, scales, options, data }, { index }) {
    const { borderColor, data: points } = data.datasets[index];
    ctx.save();
    Object.assign(ctx, { strokeStyle: borderColor, lineWidth: 1, globalAlpha: points.length > crowded ? 0.3 : 1 });
    ctx.beginPath();
    for (const { x, y, low, high } of points) {
      for (const end of low === undefined ? [] : [low, high]) {
        const tip = options.indexAxis === "y" ? [end, y] : [x, end];
        ctx.moveTo(scales.x.getPixelForValue(x), scales.y.getPixelForValue(y));
        ctx.lineTo(scales.x.getPixelForValue(tip[0]), scales.y.getPixelForValue(tip[1]));
      }
    }
    ctx.stroke();
    ctx.restore();
  },
};

// Datasets with the same label are one series: they share an entry in the legend, and hide together.
const legendOf = (/** @type {Dataset[]} */ datasets) => ({
  position: "bottom",
  display: distinct(datasets.map(({ label }) => label)).length > 1,
  labels: {
    usePointStyle: true, boxHeight: 8, boxWidth: 10,
    filter: (/** @type {{ text: string, datasetIndex: number }} */ { text, datasetIndex }) =>
      datasets.findIndex(({ label }) => label === text) === datasetIndex,
  },
  /** @type {(event: unknown, item: { text: string, hidden: boolean }, legend: typeof Chart) => void} */
  onClick(event, { text, hidden }, { chart }) {
    datasets.forEach(({ label }, index) => label === text && chart.setDatasetVisibility(index, hidden));
    chart.update();
  },
});

// Chart.js breaks no line, and these must fit a phone.
/** @type {(text: string, width: number) => string[]} */
const wrapped = (text, width) => text.match(new RegExp(`\\S.{0,${width - 1}}(?= |$)|\\S+`, "g")) ?? [];

function configurationOf(/** @type {Plot} */ { title, caption, datasets: all, x, y, bars }) {
  const datasets = all.filter(({ data }) => data.length > 0);
  const ends = datasets.flatMap(({ data }) => data.flatMap(({ low = 0, high = 0 }) => [low, high]));
  ends.sort((a, b) => a - b);
  const range = { suggestedMin: Math.min(0, ends[0]), suggestedMax: Math.max(0.1, ends[ends.length - 1]) };
  const heading = { display: true, align: "start" };
  const plugins = {
    title: { ...heading, text: wrapped(title, 36), color: themed("ink"), font: { size: 14 }, padding: 2 },
    subtitle: { ...heading, text: wrapped(caption, 50), padding: { bottom: 10 } },
    legend: legendOf(datasets),
    tooltip: { callbacks: { title: () => "", label: (/** @type {{ raw: Point }} */ { raw }) => raw.text ?? "" } },
  };
  const options = {
    animation: false, maintainAspectRatio: false, locale: "en", interaction: { mode: "nearest", intersect: false },
    indexAxis: bars ? "y" : "x", scales: { x: { ...(bars && range), ...x }, y: { ...(!bars && range), ...y } }, plugins,
  };
  return { type: "scatter", data: { datasets }, plugins: [painter], options };
}

/** @type {<R extends Row>(id: string, plot: Plot, columns: Column<R>[], rows: R[]) => Content} */
const chart = (id, plot, columns, rows) => {
  const title = `${plot.title}. ${plot.caption}`;
  const attached = () => {
    Object.assign(Chart.defaults, { color: themed("quiet"), borderColor: themed("rule") });
    new Chart(canvas, configurationOf(plot));
  };
  const keydown = (/** @type {Event & { key?: string }} */ { key }) => key === "Enter" && toggle(id);
  const canvas = element("canvas",
    { name: id, role: "img", tabindex: "0", "aria-label": `${title} Enter lists the values.`, attached, keydown });
  const saveImage = () => canvas.toBlob((image) => image && save(`${id}.png`, image));
  return element("figure", { id: `${id}-chart` },
    element("div", { class: "chart", style: `height: ${plot.rem ?? 21}rem` }, canvas),
    button(`${id}.png`, "save image", saveImage), onRequest(id, "values", () => table(id, title, columns, rows)));
};

// Names only the arms that are drawn.
/** @type {(rows: FigureRow[], predicted: string, measured: string) => string} */
const keyOf = (rows, predicted, measured) =>
  (rows.some((row) => row.predicted !== undefined) ? ` ${predicted} are predicted.` : "") +
  (rows.some((row) => row.measured !== undefined) ? ` ${measured} are measured, with 95% intervals.` : "");

/** @type {(row: FigureRow, x: number, y: number, arm: Arm) => Point} */
const pointOf = (row, x, y, arm) => {
  const text = [row.scenario, `${row.site ?? row.metric}: ${amount(row[arm], row.signed)} ${arm}`];
  return { x, y, text, ...(arm === "measured" && { low: row.low, high: row.high, text: [...text, intervalOf(row)] }) };
};

// Places settings from 0 to 1: words in their order, numbers by size, and by ratio if they spread widely.
function axisOf(/** @type {string} */ title, /** @type {Setting[]} */ settings) {
  const texts = new Map(settings.map(({ value, text }) => [value, text]));
  const values = [...texts.keys()];
  const isNumeric = values.every((value) => typeof value === "number");
  if (isNumeric) values.sort((a, b) => Number(a) - Number(b));
  const isLog = isNumeric && Number(values[0]) > 0 && Number(values.at(-1)) >= 16 * Number(values[0]);
  const measure = (/** @type {Setting["value"]} */ value) =>
    (isLog ? Math.log(Number(value)) : isNumeric ? Number(value) : values.indexOf(value));
  const [first, last] = [values[0], values[values.length - 1]].map(measure);
  const place = (/** @type {Setting["value"]} */ value) =>
    (last === first ? 0.5 : (measure(value) - first) / (last - first));
  const labels = new Map();
  let previous = -1;
  for (const value of values) {
    if (place(value) - previous >= (isNumeric ? 0.13 : 0.04)) labels.set((previous = place(value)), texts.get(value));
  }
  const margin = isNumeric ? 0.06 : 0.5 / Math.max(1, values.length - 1);
  const scale = {
    min: -margin, max: 1 + margin, title: { display: true, text: isLog ? `${title} (log scale)` : title },
    afterBuildTicks: (/** @type {object} */ axis) =>
      Object.assign(axis, { ticks: [...labels.keys()].map((value) => ({ value })) }),
    ticks: { autoSkip: false, callback: (/** @type {number} */ value) => labels.get(value) },
  };
  return { isNumeric, place, scale, room: Math.min(margin, 0.5 / values.length) };
}
