// Every scenario: sorted, filtered, and a page at a time.

const rowsOnAPage = 50;
const tableState = { page: 0, filter: "", descending: false, open: new Set() };
const remarkNames = (scenario) => [scenario.status !== "done" && scenario.status, ...(scenario.checks ?? []).map((check) => check.name)]
  .filter(Boolean).join(", ");

// Each column is {title, value(row), cell(row), number}.
function figureColumns(prefix, figuresOf, metricOf, show) {
  const predicted = (row) => predictedOf(figuresOf(row), metricOf(row));
  const measured = (row) => measuredOf(figuresOf(row), metricOf(row));
  const verdict = (row) => figuresOf(row)?.verdict?.[metricOf(row)];
  return [
    { title: `${prefix}predicted`, number: true, value: predicted, cell: (row) => show(predicted(row)) },
    { title: `${prefix}measured`, number: true, value: (row) => measured(row)?.value, cell: (row) => show(measured(row)?.value) },
    { title: `${prefix}interval`, number: true, value: (row) => measured(row) && measured(row).high - measured(row).low,
      cell: (row) => intervalText(measured(row), show) },
    { title: `${prefix}verdict`, value: verdict, cell: (row) => verdictMark(verdict(row)) },
  ];
}

const filledIn = (columns, rows) => columns.filter((column) => rows.some((row) => column.value(row) !== undefined));

function metricsTable(title, figures) {
  const metrics = metricsIn([figures]);
  const source = (metric) => measuredOf(figures, metric)?.source;
  const columns = [{ title, value: String, cell: String }, ...figureColumns("", () => figures, String, fixed),
    { title: "source", value: source, cell: source }];
  return metrics.length > 0 && tableOf(filledIn(columns, metrics), metrics);
}

function detailsOf(scenario) {
  const absences = Object.entries(scenario.absent ?? {}).flatMap(([arm, reasons]) =>
    [...groupBy(Object.keys(reasons), (metric) => reasons[metric])].map(([reason, metrics]) => `${metrics.join(", ")} not ${arm}: ${reason}`));
  const remarks = [...failureTexts(scenario), ...(scenario.skips ?? []), ...(scenario.notes ?? []), ...(scenario.checks ?? []).map((check) => check.text)];
  return [
    element("p", {}, labelOf(scenario, [...scenario.keys.keys()])),
    remarks.map((text) => element("p", {}, text)),
    metricsTable("metric", scenario), metricsTable("collector", scenario.collector), metricsTable("first calls", scenario.first_calls),
    absences.map((text) => remark(text)),
  ];
}

// Rows that lack the value come last, whichever way the others run.
function sortedBy(column, rows, descending) {
  const collator = new Intl.Collator("en", { numeric: true });
  const compare = (a, b) => (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b));
  return [...rows].sort((first, second) => {
    const [a, b] = [column.value(first), column.value(second)];
    if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
    return descending ? compare(b, a) : compare(a, b);
  });
}

function scenarioColumns(metric) {
  const keyColumn = (key) => ({
    title: key, number: typeof spotlight.keys.get(key) === "number",
    value: (row) => row.keys.get(key), cell: (row) => row.keys.has(key) && valueText(key, row.keys.get(key)),
  });
  return filledIn([
    ...(sweptKeys.length > 0 ? sweptKeys : ["kernel"]).map(keyColumn),
    ...figureColumns("", (row) => row, () => metric, fixed),
    ...figureColumns("Δ ", (row) => row.minus_baseline, () => metric, signed),
    { title: "remarks", value: (row) => remarkNames(row) || undefined, cell: remarkNames },
  ], scenarios);
}

// A word with "=" must be one of the scenario's settings; any other may be part of anything.
function matches(scenario, words, metric) {
  const text = ` ${labelOf(scenario)} ${remarkNames(scenario)} ${scenario.verdict?.[metric] ?? ""} `.toLowerCase();
  return words.every((word) => text.includes(/=./.test(word) ? ` ${word} ` : word));
}

function drawTable(redraw) {
  const state = tableState;
  const action = (change) => (event) => {
    change(event);
    redraw();
  };
  const choice = menu("metric", state, "metric", metricsIn(scenarios), redraw, metricWords);
  const columns = scenarioColumns(state.metric);
  const words = state.filter.toLowerCase().split(/\s+/);
  const matching = scenarios.filter((scenario) => matches(scenario, words, state.metric));
  const sorting = columns.find((column) => column.title === state.sortedBy);
  const rows = sorting ? sortedBy(sorting, matching, state.descending) : matching;
  const first = state.page * rowsOnAPage;
  const shown = rows.slice(first, first + rowsOnAPage);

  const heading = (column) => element("th",
    { class: column.number && "number", "aria-sort": column === sorting && (state.descending ? "descending" : "ascending") },
    element("button", { name: `sort by ${column.title}`, click: action(() =>
      Object.assign(state, { sortedBy: column.title, descending: column === sorting && !state.descending, page: 0 })) }, column.title));
  const rowOf = (scenario, index) => {
    const open = state.open.has(scenario);
    const toggle = action(() => state.open.delete(scenario) || state.open.add(scenario));
    return [
      element("tr", {},
        element("td", {}, element("button", { name: `row ${index}`, "aria-expanded": String(open), click: toggle }, open ? "less" : "more")),
        columns.map((column) => element("td", { class: column.number && "number" }, column.cell(scenario)))),
      open && element("tr", {}, element("td", { class: "details", colspan: columns.length + 1 }, detailsOf(scenario))),
    ];
  };
  const turn = (name, by, disabled) => rows.length > rowsOnAPage &&
    element("button", { name, disabled, click: action(() => { state.page += by; }) }, name);
  // One field for good, so that it keeps its caret while the table is redrawn.
  state.field ??= element("input", { name: "filter", type: "search", placeholder: "barrier=g1 differs",
    input: action((event) => Object.assign(state, { filter: event.target.value, page: 0 })) });
  return [
    controls(choice, element("label", {}, "filter ", state.field)),
    remark("Figures are for one operation, and Δ is the difference from the baseline. A heading sorts its column."),
    scrolling(element("table", {},
      element("thead", {}, element("tr", {}, element("td"), columns.map(heading))), element("tbody", {}, shown.map(rowOf)))),
    controls(turn("previous", -1, first === 0), turn("next", 1, first + rowsOnAPage >= rows.length),
      element("span", { class: "quiet", role: "status" }, rows.length > 0 ? `${first + 1} to ${first + shown.length} of ${rows.length}` : "Nothing matches.")),
  ];
}
