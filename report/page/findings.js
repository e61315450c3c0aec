// The sentences on top. Every figure in them is read from the results.

const mostListed = 50;
const missMetrics = [...headlineWords.keys()].filter((metric) => metric !== "ns");
const strong = (text) => element("strong", {}, text);
const finding = (...content) => element("li", {}, content);
const warning = (...content) => element("li", { class: "warning" }, content);

function folded(title, lines) {
  if (lines.length === 0) return null;
  const rest = lines.length > mostListed && `and ${lines.length - mostListed} more: see the table`;
  return element("details", {}, element("summary", {}, title),
    element("ul", {}, [...lines.slice(0, mostListed), rest].filter(Boolean).map((line) => element("li", {}, line))));
}

const moreOrFewer = (value, metric) => `${fixed(Math.abs(value))} ${value < 0 ? "fewer" : "more"} ${metricWords(metric)}`;

function measurementText(figures, metric, show) {
  const measured = measuredOf(figures, metric);
  if (!measured) return "";
  const meaning = new Map([
    ["agrees", ", which agrees"], ["differs", ", which differs from the model"],
    ["inconclusive", ", too coarse to confirm the model"],
  ]).get(figures.verdict?.[metric]) ?? "";
  const what = metric === "ns" ? " ns" : ` ${metricWords(metric)}`;
  return ` Measured by ${measured.source}: ${show(measured.value)}${what} (${intervalText(measured, show)})${meaning}.`;
}

function costliestSite(scenario, metric) {
  const before = new Map((baselineOf(scenario).sites ?? []).map((site) => [site.name, site]));
  const extra = (site) => (predictedOf(site, metric) ?? 0) - (predictedOf(before.get(site.name), metric) ?? 0);
  if (!scenario.sites?.length) return "";
  const site = largest(scenario.sites, extra);
  const loser = largest(scenario.sites, (each) => -extra(each));
  const loss = extra(loser) <= -0.1 * extra(site) ? `, and “${loser.name}” loses ${fixed(-extra(loser))}` : "";
  return extra(site) < negligible ? "" : `; the site “${site.name}” gains ${fixed(extra(site))}${loss}`;
}

function comparisonFinding(group) {
  const scenario = largest(group, interest);
  const extra = scenario.minus_baseline;
  const key = comparedKeyOf(scenario);
  const name = strong(`${scenario.keys.get(key)} against ${baselineOf(scenario).keys.get(key)}: `);
  const others = keysOfKernel(scenario).filter((each) => each !== key);
  const where = others.length > 0 ? ` at ${labelOf(scenario, others)}` : "";
  const metric = largest(missMetrics, (each) => Math.abs(predictedOf(extra, each) ?? 0));
  const modelled = predictedOf(extra, "ns");
  const time = (modelled === undefined ? "" : ` Predicted time: ${signed(modelled)} ns.`) + measurementText(extra, "ns", signed);
  if (predictedOf(extra, metric) === undefined) {
    return finding(name, `nothing was predicted${where}.`, measurementText(extra, metric, signed), time);
  }
  const work = ["instructions", "loads", "stores", "fences"]
    .filter((each) => Math.abs(predictedOf(extra, each) ?? 0) >= negligible)
    .map((each) => moreOrFewer(extra.predicted[each], each));
  const workText = work.length > 0 ? ` It runs ${new Intl.ListFormat("en").format(work)}.` : "";
  const misses = Math.abs(extra.predicted[metric]) < negligible
    ? `the model gives it no more misses${group.length > 1 ? " in any scenario" : ""}.`
    : `the model gives it ${moreOrFewer(extra.predicted[metric], metric)} an operation${where}` +
      `${group.length > 1 ? ", where it differs most" : ""}${costliestSite(scenario, metric)}.`;
  const timed = time && Math.abs(extra.predicted[metric]) < negligible && where ? ` The figures are those${where}.` : "";
  return finding(name, misses, workText, measurementText(extra, metric, signed), time, timed);
}

// For a sweep that has no baseline: the metric that changes most.
function rangeFinding(ofKernel) {
  // Where an operation is a cycle, most of what happens is in the calls after it.
  const calls = ofKernel.every((scenario) => scenario.first_calls);
  const group = calls ? ofKernel.map((scenario) => ({ ...scenario, ...scenario.first_calls })) : ofKernel;
  const name = strong(`${group[0].kernel}${calls ? ", the first calls after a cycle" : ""}: `);
  const predicted = group.filter((scenario) => predictedOf(scenario, "l1d_misses") !== undefined);
  const figure = predicted.length > 0 ? predictedOf : figureOf;
  const ends = (metric) => {
    const some = group.filter((scenario) => figure(scenario, metric) !== undefined);
    return some.length > 0 && [-1, 1].map((sign) => largest(some, (scenario) => sign * figure(scenario, metric)));
  };
  const metrics = [...missMetrics, "ns"].filter(ends);
  if (metrics.length === 0) return null;
  const span = (metric) => figure(ends(metric)[1], metric) - figure(ends(metric)[0], metric);
  const metric = largest(metrics, (each) => (each === "ns" ? -1 : span(each) + 1e-6 * figure(ends(each)[1], each)));
  const [low, high] = ends(metric);
  const at = (scenario) => `${fixed(figure(scenario, metric))} at ${labelOf(scenario, keysOfKernel(scenario))}`;
  const text = span(metric) < negligible
    ? `${fixed(figure(high, metric))} ${metricWords(metric)} an operation`
    : `${metricWords(metric)} an operation that go from ${at(low)} to ${at(high)}`;
  return predicted.length > 0
    ? finding(name, `the model gives ${text}.`, measurementText(high, metric, fixed))
    : finding(name, `the measurement gives ${text}.`);
}

function agreementFinding() {
  const all = scenarios.flatMap((scenario) =>
    Object.entries(scenario.verdict ?? {}).map(([metric, verdict]) => ({ scenario, metric, verdict })));
  if (all.length === 0) return null;
  const by = groupBy(all, (each) => each.verdict);
  const tally = [...verdictSigns.keys()].map((verdict, i) => [i > 0 && ", ", verdictMark(verdict), ` ${by.get(verdict)?.length ?? 0}`]);
  const differing = (by.get("differs") ?? []).map(({ scenario, metric }) =>
    `${labelOf(scenario)}: ${metricWords(metric)} predicted ${fixed(predictedOf(scenario, metric))}, ` +
    `measured ${intervalText(measuredOf(scenario, metric))}`);
  return finding(strong("Model against measurement, "), `in ${counted(all.length, "comparison")}: `, tally, ".",
    folded("Where they differ", differing));
}

// One item for all the scenarios that have something of this kind to say.
function remarksOf(make, title, textsOf) {
  const some = scenarios.filter((scenario) => textsOf(scenario).length > 0);
  if (some.length === 0) return null;
  const lineOf = (scenario) => `${labelOf(scenario)}: ${textsOf(scenario).join("; ")}`;
  const first = some.includes(spotlight) ? spotlight : some[0];
  return make(strong(`${title} `), `${lineOf(first)}.`,
    folded(`Also in ${counted(some.length - 1, "other scenario")}`, some.filter((each) => each !== first).map(lineOf)));
}

const checkTexts = (scenario, name) => (scenario.checks ?? []).filter((check) => check.name === name).map((check) => check.text);
const failureTexts = (scenario) => [...(scenario.failures ?? []),
  ...(scenario.expectations ?? []).filter((each) => each.outcome === "failed").map((each) => each.text)];

function drawFindings() {
  const compared = scenarios.filter((scenario) => baselineOf(scenario) && metricsIn([scenario.minus_baseline]).length > 0);
  const rivals = groupBy(compared, (scenario) => `${scenario.kernel}\n${scenario.keys.get(comparedKeyOf(scenario))}`);
  const comparedKernels = valuesOf(compared, "kernel");
  const uncompared = [...groupBy(scenarios, (scenario) => scenario.kernel).values()]
    .filter((group) => !comparedKernels.includes(group[0].kernel));
  const checks = distinct(scenarios.flatMap((scenario) => (scenario.checks ?? []).map((check) => check.name)));
  return element("ul", { class: "findings" },
    remarksOf(warning, "Failed.", failureTexts),
    [...rivals.values()].map(comparisonFinding),
    uncompared.map(rangeFinding),
    checks.map((name) => remarksOf(warning, `Check the benchmark (${name}).`, (scenario) => checkTexts(scenario, name))),
    agreementFinding(),
    remarksOf(warning, "Skipped.", (scenario) => scenario.skips ?? []),
    remarksOf(finding, "Note.", (scenario) => scenario.notes ?? []));
}
