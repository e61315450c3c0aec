// The sweep's charts, and predicted against measured.

const themed = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const markers = ["circle", "triangle", "rect", "rectRot", "crossRot"];
const dashes = [[], [7, 3], [2, 3]];
const mostSeries = 16;
const crowded = 60;

function styleOfSeries(index) {
  const colours = themed("series").split(/\s+/);
  const colour = colours[index % colours.length];
  return { borderColor: colour, backgroundColor: colour, pointStyle: markers[index % markers.length], borderWidth: 2 };
}

// Draws the interval of each point that has `low` and `high`.
const whiskers = {
  id: "whiskers",
  beforeDatasetsDraw(chart) {
    const { ctx, scales } = chart;
    ctx.save();
    chart.data.datasets.forEach((dataset, index) => {
      if (!chart.isDatasetVisible(index)) return;
      ctx.strokeStyle = dataset.borderColor;
      ctx.globalAlpha = dataset.data.length > crowded ? 0.3 : 1;
      ctx.beginPath();
      for (const point of dataset.data.filter((each) => each.low !== undefined)) {
        const x = scales.x.getPixelForValue(point.x);
        const [low, high] = [point.low, point.high].map((y) => scales.y.getPixelForValue(y));
        for (const [x0, y0, x1, y1] of [[x, low, x, high], [x - 3, low, x + 3, low], [x - 3, high, x + 3, high]]) {
          ctx.moveTo(x0, y0);
          ctx.lineTo(x1, y1);
        }
      }
      ctx.stroke();
    });
    ctx.restore();
  },
};

function chartOf(description, datasets, x, yTitle, legend) {
  Object.assign(Chart.defaults, { color: themed("quiet"), borderColor: themed("rule") });
  const extent = datasets.flatMap((dataset) => dataset.data.flatMap((point) => [point.low ?? point.y, point.high ?? point.y]));
  const grid = { color: themed("rule"), borderColor: themed("rule") };
  const canvas = element("canvas", { role: "img", "aria-label": description });
  canvas.configuration = {
    type: "scatter",
    data: { datasets },
    plugins: [whiskers],
    options: {
      animation: false,
      maintainAspectRatio: false,
      locale: "en",
      interaction: { mode: "nearest", intersect: false },
      scales: {
        x: { grid, ...x },
        y: {
          grid, title: { display: Boolean(yTitle), text: yTitle },
          suggestedMin: extent.reduce((a, b) => Math.min(a, b), 0),
          suggestedMax: extent.reduce((a, b) => Math.max(a, b), 0.1),
        },
      },
      plugins: {
        legend: { position: "bottom", ...legend, labels: { usePointStyle: true, boxHeight: 7, boxWidth: 9, ...legend.labels } },
        tooltip: { callbacks: { label: (item) => item.raw.text ?? "" } },
      },
    },
  };
  return element("div", { class: "chart" }, canvas);
}

// Places a key's values from 0 to 1: words in their order, numbers by size, and by ratio if they spread widely.
function axisOf(key, unordered) {
  const numeric = unordered.every((value) => typeof value === "number");
  const values = numeric ? [...unordered].sort((a, b) => a - b) : unordered;
  const logarithmic = numeric && values[0] > 0 && values.at(-1) >= 16 * values[0];
  const measure = numeric ? (logarithmic ? Math.log : Number) : (value) => values.indexOf(value);
  const [first, last] = [values[0], values.at(-1)].map(measure);
  const place = (value) => (last === first ? 0.5 : (measure(value) - first) / (last - first));
  const labelled = new Map();
  let previous = -1;
  for (const value of values) {
    if (place(value) - previous < (numeric ? 0.11 : 0.04)) continue;
    labelled.set((previous = place(value)), valueText(key, value));
  }
  const margin = numeric ? 0.06 : 0.5 / Math.max(1, values.length - 1);
  const scale = {
    min: -margin, max: 1 + margin,
    title: { display: true, text: logarithmic ? `${key} (log scale)` : key },
    afterBuildTicks: (axis) => { axis.ticks = [...labelled.keys()].map((value) => ({ value })); },
    ticks: { autoSkip: false, callback: (value) => labelled.get(value) },
  };
  return { numeric, place, scale, room: numeric ? Math.min(0.06, 0.5 / values.length) : margin };
}

function measuredPoint(x, scenario, measured) {
  const text = [labelOf(scenario), `measured ${fixed(measured.value)} (${intervalText(measured)})`];
  return { x, y: measured.value, low: measured.low, high: measured.high, text };
}

function sweepChart(metric, series, key, axis, figuresOf) {
  const datasets = [...series].flatMap(([name, members], index) => {
    const shift = axis.room * ((index + 0.5) / series.size - 0.5);
    const placed = members.map((scenario) => ({ scenario, x: axis.place(scenario.keys.get(key)), figures: figuresOf(scenario) }))
      .sort((a, b) => a.x - b.x);
    const predicted = placed.filter(({ figures }) => predictedOf(figures, metric) !== undefined).map(({ scenario, x, figures }) =>
      ({ x: axis.numeric ? x : x + shift, y: figures.predicted[metric], text: [labelOf(scenario), `predicted ${fixed(figures.predicted[metric])}`] }));
    const measured = placed.filter(({ figures }) => measuredOf(figures, metric))
      .map(({ scenario, x, figures }) => measuredPoint(x + shift, scenario, figures.measured[metric]));
    const style = { ...styleOfSeries(index), label: name };
    const joined = axis.numeric && predicted.length > 1;
    const small = placed.length > crowded;
    return [
      { ...style, data: measured, pointRadius: small ? 1.5 : 3.5, inLegend: true },
      { ...style, data: predicted, showLine: joined, borderDash: dashes[index % dashes.length], backgroundColor: "transparent",
        pointBorderWidth: 1.2, pointRadius: joined ? (small ? 0 : 3.5) : 6 },
    ];
  });
  const legend = {
    display: series.size > 1,
    labels: { filter: (item) => datasets[item.datasetIndex].inLegend },
    onClick: (event, { datasetIndex }, { chart }) => {
      const visible = chart.isDatasetVisible(datasetIndex);
      [0, 1].forEach((arm) => chart.setDatasetVisibility(datasetIndex + arm, !visible));
      chart.update();
    },
  };
  const title = `${metricWords(metric)} for one operation`;
  return element("figure", {}, element("h3", {}, title), chartOf(`${title}, against ${key}`, datasets, axis.scale, "", legend));
}

const sweepState = { held: Object.create(null) };

function drawSweep(redraw) {
  const state = sweepState;
  const ran = scenarios.filter((scenario) => metricsIn([scenario]).length > 0);
  if (ran.length === 0) return remark("No scenario ran.");
  state.kernel ??= spotlight.kernel;
  const kernels = menu("kernel", state, "kernel", valuesOf(ran, "kernel"), redraw);
  const ofKernel = ran.filter((scenario) => scenario.kernel === state.kernel);
  const keys = keysSweptIn(ofKernel);
  const isNumeric = (key) => valuesOf(ofKernel, key).every((value) => typeof value === "number");
  const across = menu("against", state, "across", keys.length > 0 ? distinct([...keys.filter(isNumeric), ...keys]) : ["kernel"], redraw);
  const seriesKeys = keys.filter((key) => key !== state.across && valuesOf(ofKernel, key).length <= mostSeries).reverse();
  const by = menu("a series for each", state, "by", seriesKeys, redraw);
  const { menus, chosen } = narrow(ofKernel, state.held, [state.across, state.by], redraw);
  const views = menu("show", state, "view", ["each scenario", ...(chosen.some(baselineOf) ? ["minus the baseline"] : []),
    ...partsIn(chosen)], redraw, spaced);
  const field = state.view === "minus the baseline" ? "minus_baseline" : state.view;
  const figuresOf = (scenario) => (field === "each scenario" ? scenario : scenario[field]);

  const metrics = metricsIn(chosen.map(figuresOf));
  const headlines = metrics.filter((metric) => headlineWords.has(metric));
  const extra = menu("also chart", state, "extra", ["nothing", ...metrics.filter((metric) => !headlineWords.has(metric))], redraw);
  const isFlat = (metric) => chosen.map(figuresOf).every((figures) =>
    Math.abs(predictedOf(figures, metric) ?? 0) < negligible && Math.abs(measuredOf(figures, metric)?.value ?? 0) < 10 * negligible);
  const flat = headlines.filter((metric, index) => index > 0 && isFlat(metric));
  const series = groupBy(chosen, (scenario) => (state.by ? valueText(state.by, scenario.keys.get(state.by)) : state.kernel));
  const axis = axisOf(state.across, valuesOf(chosen, state.across));
  return [
    controls(kernels, across, by, menus, views, extra),
    remark("Lines and hollow marks are predicted. Solid marks are measured, with their 95% intervals.",
      flat.length > 0 && ` Near zero throughout, and not drawn: ${flat.map(metricWords).join(", ")}.`),
    element("div", { class: "panels" }, [...headlines, state.extra].filter((metric) => metrics.includes(metric) && !flat.includes(metric))
      .map((metric) => sweepChart(metric, series, state.across, axis, figuresOf))),
  ];
}

const agreementState = {};

function drawAgreement(redraw) {
  const hasBoth = (metric) => (scenario) => predictedOf(scenario, metric) !== undefined && measuredOf(scenario, metric);
  const metrics = metricsIn(scenarios).filter((metric) => scenarios.some(hasBoth(metric)));
  if (metrics.length === 0) return remark("No figure was both predicted and measured. Run with --arms sim,native to compare them.");
  const choice = menu("metric", agreementState, "metric", metrics, redraw, metricWords);
  const { metric } = agreementState;
  const both = scenarios.filter(hasBoth(metric));
  const byVerdict = groupBy(both, (scenario) => scenario.verdict?.[metric] ?? "no verdict");
  const datasets = ["agrees", "differs", "no verdict", "inconclusive"].map((verdict, index) => ({
    ...styleOfSeries(index),
    label: `${verdict} (${byVerdict.get(verdict)?.length})`,
    pointRadius: both.length > crowded ? 2 : 4,
    data: (byVerdict.get(verdict) ?? []).map((scenario) => measuredPoint(scenario.predicted[metric], scenario, scenario.measured[metric])),
  })).filter((dataset) => dataset.data.length > 0);
  const top = both.reduce((most, scenario) => Math.max(most, scenario.predicted[metric], scenario.measured[metric].high), 0.1);
  datasets.push({ label: "equal", data: [{ x: 0, y: 0 }, { x: top, y: top }], showLine: true, pointRadius: 0, pointStyle: "line",
    borderColor: themed("quiet"), borderWidth: 1, borderDash: [4, 4] });
  const x = { min: 0, title: { display: true, text: `predicted ${metricWords(metric)}` } };
  return [
    controls(choice),
    remark("A mark for each scenario. Above the diagonal, the machine did worse than the model."),
    chartOf(`measured against predicted ${metricWords(metric)}`, datasets, x, `measured ${metricWords(metric)}`, {}),
  ];
}
