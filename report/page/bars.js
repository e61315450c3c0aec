// The scenario in focus beside its rivals, as bars on one scale: by site, and by where the time goes.

// Stripes differ in direction, so that no meaning rests on hue. The first fill is plain.
function fillOf(/** @type {number} */ index) {
  const pen = /** @type {CanvasRenderingContext2D} */ (element("canvas", { width: "6", height: "6" }).getContext("2d"));
  pen.fillStyle = pen.strokeStyle = seriesStyle(index).borderColor;
  pen.stroke(new Path2D(["", "M0 6L6 0", "M3 0V6", "M0 0L6 6M0 6L6 0"][index % 4]));
  pen.globalAlpha = 0.3;
  pen.fillRect(0, 0, 6, 6);
  return pen.createPattern(pen.canvas, "repeat");
}

// A bar for each row, stacked from the `pieces`, and a dot for what was measured.
/** @type {(title: string, subject: string, rows: FigureRow[], pieces: FigureRow[][]) => Plot} */
const barPlot = (title, subject, rows, pieces) => {
  const labels = rows.map((row) => row.site ?? scenarios[row.index].settings[comparedKey]?.text ?? row.scenario);
  /** @type {(some: FigureRow[], arm: Arm) => Point[]} */
  const points = (some, arm) => some.flatMap((row, y) => (arm in row ? [pointOf(row, row[arm] ?? 0, y, arm)] : []));
  const bars = pieces.map((piece, index) => ({
    ...seriesStyle(index), backgroundColor: fillOf(index), borderWidth: 1, pointStyle: "rect", type: "bar",
    label: piece === rows ? "predicted" : piece[0].metric, stack: "predicted",
    data: piece.some((row) => row.predicted) ? points(piece, "predicted") : [],
  }));
  const dots = { ...seriesStyle(2), pointStyle: "circle", label: "measured", data: points(rows, "measured") };
  const font = rows.map((row) => (row.site ? { size: 11 } : { size: 10, weight: "bold" }));
  const y = { type: "category", labels, stacked: true, offset: true, ticks: { autoSkip: false, font } };
  const caption = subject + keyOf(rows, "Bars", "Dots");
  const datasets = [dots, ...bars];
  return { title, caption, datasets, x: { stacked: true }, y, bars: true, rem: 12 + 1.4 * rows.length };
};

function drawSites() {
  if (!scenarios.some(({ parts }) => parts.some((part) => part.sites.length > 0))) return false;
  const { some, menus, subject } = slice([comparedKey]);
  const [partOf, partMenu, part] = choosePart("sites", some);
  const figures = some.flatMap((scenario) => partOf(scenario)?.sites.map((site) => site.figures) ?? []);
  const [metric, metricMenu] = choose("sites.metric", "metric", metricsIn(figures), shownIn(figures)[0]);
  const rows = some.flatMap((each) => [{ name: undefined, figures: partOf(each)?.total }, ...partOf(each)?.sites ?? []]
    .map(({ name, figures }) => ({ ...figureRow(each, wordsOf(metric), figures?.[metric]), site: name })));
  const drawn = rows.filter((row) => !row.site || row.shown || Number(amount(row.predicted)) > 0);
  const plot = barPlot(`${wordsOf(metric)} in all and by site${part}`, subject, drawn, [drawn]);
  return [controls(menus, partMenu, metricMenu), metric ? chart("sites", plot, figureColumns, rows) : nothing()];
}

function drawTime() {
  const timedPart = (/** @type {Scenario} */ { parts }) => parts.find((part) => part.total[run.time_parts[0]]);
  if (!scenarios.some(timedPart)) return false;
  const { some, menus, subject } = slice([comparedKey]);
  const [totals, ...pieces] = ["ns", ...run.time_parts].map((metric) =>
    some.map((scenario) => figureRow(scenario, wordsOf(metric), timedPart(scenario)?.total[metric])));
  const plot = barPlot(`ns by cause${partText(timedPart(inFocus())?.name)}`, subject, totals, pieces);
  const rows = sorted([totals, ...pieces].flat(), "index", 1);
  return [controls(menus), some.some(timedPart) ? chart("time", plot, figureColumns, rows) : nothing()];
}
