// The figures as rows, and the table of them that follows the findings.

const verdictSigns = new Map([["agrees", "✓"], ["differs", "≠"], ["inconclusive", "?"]]);
const mainMetrics = "the main ones";
const intervalOf = (/** @type {FigureRow} */ { low, high, signed }) =>
  `${amount(low, signed)} to ${amount(high, signed)}`;

/** @type {(arm: Arm) => Column<FigureRow>} */
const armColumn = (arm) => ({
  key: arm,
  also: [`${arm}_share`],
  cell(row) {
    const [text, share] = [amount(row[arm], row.signed), row[`${arm}_share`]];
    const hasShare = share !== undefined && Number(text) !== 0;
    return [text, row.signed && element("small", {}, hasShare && ` ${signedPercent(share)}`)];
  },
});

/** @type {Column<FigureRow>[]} */
const figureColumns = [
  // A repeated label is hidden, not left out: copying by hand drops an empty first cell.
  { key: "scenario", cell: ({ index, scenario }, above) =>
    (index === above?.index ? element("span", { class: "repeated" }, scenario) : scenarioLink(index)) },
  { key: "site" },
  { key: "metric" },
  armColumn("predicted"),
  { key: "predicted_low", title: "its range", also: ["predicted_high"],
    cell: (row) => intervalOf({ ...row, low: row.predicted_low, high: row.predicted_high }) },
  armColumn("measured"),
  { key: "low", title: "95% interval", also: ["high"], cell: intervalOf },
  { key: "effect", title: "is it real?",
    cell: ({ effect = "" }) => element("span", { class: effect.startsWith("yes") ? "real" : "quiet" }, effect) },
  { key: "verdict", title: "the model",
    cell: ({ verdict = "" }) => element("span", { class: verdict }, `${verdictSigns.get(verdict)} ${verdict}`) },
  { key: "tolerance", cell: (row) => `±${amount(row.tolerance)}` },
  { key: "gap", cell: (row) => `${row.gap?.toFixed(1)}×` },
  { key: "source" },
  { key: "caveat", title: "but" },
];

// `metric` may also be "all" or `mainMetrics`.
/** @type {(scenario: Scenario, signed: boolean, metric: string) => FigureRow[]} */
const rowsOf = (scenario, signed, metric) => [
  ...scenario.parts.map((part) => ({ after: partText(part.name), figures: signed ? part.difference : part.total })),
  ...(signed ? scenario.apart : []).map(({ name, figures }) => ({ after: `, ${name}`, figures })),
].flatMap(({ after, figures }) => Object.entries(figures)
  .filter(([name, figure]) => (metric === mainMetrics ? figure?.shown : metric === "all" || metric === name))
  .map(([name, figure]) => figureRow(scenario, `${signed ? "Δ " : ""}${wordsOf(name)}${after}`, figure, signed)));

const searchTexts = scenarios.map(({ settings, tags }) => ({
  pairs: Object.entries(settings).map(([key, each]) => ` ${key}=${each?.text} ${key}=${each?.value} `).join(""),
  values: [...Object.values(settings).map((each) => each?.text), ...tags].join(" "),
}));

// A word with "=" must be a whole setting; any other may be part of a value, a metric or an answer.
/** @type {(row: FigureRow, word: string) => boolean} */
const matches = ({ index, metric, effect, verdict }, word) => (word.includes("=")
  ? searchTexts[index].pairs.toLowerCase().includes(` ${word}${word.endsWith("=") ? "" : " "}`)
  : [searchTexts[index].values, metric, effect, verdict].join(" ").toLowerCase().includes(word));

const hasDifferences = (/** @type {Scenario} */ scenario) => scenario.baseline !== undefined;
const everyMetric = metricsIn(scenarios.flatMap((scenario) => scenario.parts.map((part) => part.total)));

function drawFigures() {
  const words = chosen("figures.filter").toLowerCase().match(/\S+/g) ?? [];
  // A search must also find the baselines, which have no differences.
  const kinds = scenarios.some(hasDifferences) ? ["differences", "totals", "both"] : ["totals"];
  const [kind, kindMenu] = choose("figures.show", "show", kinds, kinds.at(words.length > 0 ? -1 : 0));
  const [metric, metricMenu] = choose("figures.metric", "metrics", [mainMetrics, "all", ...everyMetric]);
  const rows = scenarios.flatMap((scenario) => [true, false].flatMap((signed) => {
    if (signed ? kind === "totals" || !hasDifferences(scenario) : kind === "differences") return [];
    const own = rowsOf(scenario, signed, metric);
    const isZero = metric === mainMetrics && rowsOf(scenario, signed, "all").length > 0;
    return own.length > 0 ? own : [figureRow(scenario, isZero ? "(all zero)" : "(no figures)", {})];
  })).filter((row) => words.every((word) => matches(row, word)));
  const title = `Figures are for one ${distinct(rows.map((row) => scenarios[row.index].unit)).join(" or ")}.` +
    (kind === "totals" ? "" : ` Δ is the difference from the same scenario with ${run.baseline.settings}.`);
  return scenarios.length > 0 && [
    controls(kindMenu, metricMenu),
    rows.length > 0 && aside(title),
    table("figures", title, figureColumns, rows),
    rows.some((row) => row.effect) && aside(element("b", {}, "Is it real?"), " goes by the hardware alone: the " +
      "measured difference is not zero (yes), too small to matter (negligible), or too coarse to tell (unsettled). " +
      "A time that is higher in some forms of the code and lower in others depends on form, and is no cost."),
    rows.some((row) => row.verdict) && aside(element("b", {}, "The model"), " says only whether the prediction " +
      "matches: it agrees if the whole interval lies within the tolerance of it, and differs if none of it does. " +
      "The gap is how many tolerances apart they are."),
  ];
}
