// Charts over many scenarios: across the sweep, and predicted against measured.

const mostSeries = 16;

// Menus for the part, and for totals or differences. Each metric's title follows them.
function chooseFigures(/** @type {string} */ id, /** @type {Scenario[]} */ some) {
  const [partOf, partMenu, part] = choosePart(id, some);
  const [kind, kindMenu] = choose(`${id}.show`, "show", some.some(hasDifferences) ? ["totals", "differences"] : []);
  const signed = kind === "differences";
  const figures = some.map((scenario) => partOf(scenario)?.[signed ? "difference" : "total"]);
  const plotted = (/** @type {string} */ metric) => ({
    title: `${wordsOf(metric)}${signed ? ` minus those of ${run.baseline.name}` : ""}${part}`,
    rows: some.map((scenario, place) => figureRow(scenario, wordsOf(metric), figures[place]?.[metric], signed)),
  });
  return { figures, plotted, choices: [partMenu, kindMenu] };
}

/** @type {(rows: FigureRow[], across: string, by: string) => { datasets: Dataset[], x: object, rem: number }} */
const seriesOf = (rows, across, by) => {
  const settingAt = (/** @type {FigureRow} */ row) => scenarios[row.index].settings[across] ?? { value: "", text: "" };
  const axis = axisOf(across, rows.map(settingAt));
  const series = groupBy(rows, (row) => (by === comparedKey ? "" : `${by}=`) + settingOf(scenarios[row.index], by));
  const datasets = series.flatMap(([label, members], index) => {
    // Side by side, so that no interval hides another. Lines stay, since equal ones would seem to differ.
    const shift = (/** @type {Arm} */ arm) =>
      (arm === "predicted" && axis.isNumeric ? 0 : axis.room * ((index + 0.5) / series.length - 0.5));
    const points = (/** @type {Arm} */ arm) => members.filter((row) => row[arm] !== undefined)
      .map((row) => pointOf(row, axis.place(settingAt(row).value) + shift(arm), row[arm] ?? 0, arm))
      .sort((a, b) => a.x - b.x);
    const style = { ...seriesStyle(index), label, pointRadius: members.length > crowded ? 1 : 3.5 };
    const line = { showLine: true, borderDash: dashes[index % dashes.length], pointBorderWidth: 1.2 };
    const hollow = { backgroundColor: "transparent", ...(axis.isNumeric ? line : { pointRadius: 6 }) };
    return [{ ...style, data: points("measured") }, { ...style, ...hollow, data: points("predicted") }];
  });
  // Words stand aslant below the axis, and need more room.
  return { datasets, x: axis.scale, rem: axis.isNumeric ? 21 : 26 };
};

function drawSweep() {
  if (everyMetric.length === 0) return false;
  const { members, keys } = sweepInFocus();
  const axes = keys.length > 0 ? keys : ["kernel"];
  const [longest] = [...axes].sort((a, b) => slice([b]).some.length - slice([a]).some.length);
  const [across, acrossMenu] = choose("sweep.across", "across", axes, longest);
  const few = keys.filter((key) => key !== across && valuesOf(members, key).length <= mostSeries);
  const [by = "kernel", byMenu] = choose("sweep.by", "a series for each", few, few.find((key) => key === comparedKey));
  const { some, menus, subject } = slice([across, by]);
  const { figures, plotted, choices } = chooseFigures("sweep", some);
  const [metric, metricMenu] = choose("sweep.metric", "metrics", [mainMetrics, ...metricsIn(figures)]);
  const charts = (metric === mainMetrics ? shownIn(figures) : [metric]).map((name) => {
    const { title, rows } = plotted(name);
    const caption = subject + keyOf(rows, "Hollow marks", "Solid marks");
    return chart(`sweep-${name}`, { title, caption, ...seriesOf(rows, across, by) }, figureColumns, rows);
  });
  return [controls(menus, acrossMenu, byMenu, choices, metricMenu), charts.length > 0 ? panels(charts) : nothing()];
}

function drawAgreement() {
  const isJudged = (/** @type {Figure} */ figure) => figure.verdict;
  const judged = scenarios.filter(({ parts }) => metricsIn(parts.map((part) => part.total), isJudged).length > 0);
  if (judged.length === 0) return false;
  const { figures, plotted, choices } = chooseFigures("agreement", judged);
  const [metric, metricMenu] = choose("agreement.metric", "metric", metricsIn(figures, isJudged));
  const { title, rows: all } = plotted(metric);
  const rows = all.filter(isJudged);
  const marks = [...verdictSigns.keys()].map((verdict, index) => {
    const data = rows.filter((row) => row.verdict === verdict)
      .map((row) => pointOf(row, row.predicted ?? 0, row.measured ?? 0, "measured"));
    return { ...seriesStyle(index), label: verdict, pointRadius: rows.length > crowded ? 2.5 : 4, data };
  });
  const data = [0, ...rows.map((row) => row.predicted ?? 0)].sort((a, b) => a - b).map((x) => ({ x, y: x }));
  const diagonal = { ...lineStyle(themed("quiet")), label: "equal", data, borderWidth: 1 };
  const [x, y] = ["predicted", "measured, with 95% interval"].map((text) => ({ title: { display: true, text } }));
  const caption = "A mark for each scenario, by the model's verdict. Above the line, it predicts too little.";
  const plot = { title, caption, datasets: [...marks, diagonal], x, y, rem: 26 };
  return [controls(metricMenu, choices), rows.length > 0 ? chart("agreement", plot, figureColumns, rows) : nothing()];
}
