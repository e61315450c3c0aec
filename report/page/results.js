// The stored results, and the words for what is in them.

const stored = (id) => JSON.parse(document.getElementById(id).textContent);
const results = stored("results");
const objectShapes = stored("shapes");
const machines = results.machines ?? [results.machine ?? {}];
const scenarios = results.scenarios.map((scenario, index) => ({
  ...scenario,
  keys: new Map([["kernel", scenario.kernel], ...Object.entries(scenario.params ?? {})]),
  shape: objectShapes.shapes[objectShapes.of_scenario[index]],
}));

// Those that get a chart of their own, in order.
const headlineWords = new Map([
  ["l1d_misses", "L1 misses"], ["l2_misses", "L2 misses"], ["l3_misses", "L3 misses"],
  ["dtlb_misses", "dTLB misses"], ["page_walks", "page walks"], ["coherence_misses", "coherence misses"],
  ["l1i_misses", "L1I misses"], ["itlb_misses", "iTLB misses"], ["ns", "ns"],
]);
const metricWords = (metric) => headlineWords.get(metric) ?? metric;
// Rounds to 0.00.
const negligible = 0.005;

function metricsIn(figures) {
  const names = new Set();
  for (const each of figures) {
    Object.keys({ ...each?.predicted, ...each?.measured }).forEach((name) => names.add(name));
  }
  return distinct([...[...headlineWords.keys()].filter((name) => names.has(name)), ...names]);
}

const predictedOf = (figures, metric) => figures?.predicted?.[metric] ?? undefined;
const measuredOf = (figures, metric) => (Number.isFinite(figures?.measured?.[metric]?.value) ? figures.measured[metric] : undefined);
const figureOf = (figures, metric) => predictedOf(figures, metric) ?? measuredOf(figures, metric)?.value;
const baselineOf = (scenario) => scenarios[scenario.minus_baseline?.baseline];
// The key in which a scenario differs from its baseline.
const comparedKeyOf = (scenario) =>
  ["barrier", ...scenario.keys.keys()].find((key) => scenario.keys.get(key) !== baselineOf(scenario).keys.get(key)) ?? "barrier";
const comparedKey = scenarios.filter(baselineOf).slice(0, 1).map(comparedKeyOf)[0] ?? "barrier";
const partsIn = (some) => ["first_calls", "collector"].filter((part) => some.some((scenario) => scenario[part]));
const valuesOf = (some, key) => distinct(some.map((scenario) => scenario.keys.get(key)));

function keysSweptIn(some) {
  const keys = distinct(some.flatMap((scenario) => [...scenario.keys.keys()]));
  return keys.filter((key) => valuesOf(some, key).length > 1).sort((a, b) => (a === comparedKey) - (b === comparedKey));
}
const sweptKeys = keysSweptIn(scenarios);
const keysByKernel = new Map([...groupBy(scenarios, (scenario) => scenario.kernel)].map(([kernel, some]) => [kernel, keysSweptIn(some)]));
const keysOfKernel = (scenario) => keysByKernel.get(scenario.kernel);

function fixed(value) {
  if (value === undefined) return "";
  return Math.abs(value) < negligible ? "0.00" : value.toFixed(Math.abs(value) >= 1000 ? 0 : 2);
}
const signed = (value) => (value === undefined || value <= -negligible ? fixed(value) : `+${fixed(value)}`);
const intervalText = (measured, show = fixed) => (measured ? `${show(measured.low)} to ${show(measured.high)}` : "");

function sizeText(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${+(bytes / 1024 ** power).toFixed(2)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

function valueText(key, value) {
  if (value === undefined) return "unset";
  return key === "bytes" && typeof value === "number" ? sizeText(value) : String(value);
}

function labelOf(scenario, keys = [...sweptKeys.filter((key) => key === "kernel"), ...keysOfKernel(scenario)]) {
  const own = keys.filter((key) => scenario.keys.has(key));
  return own.map((key) => `${key}=${valueText(key, scenario.keys.get(key))}`).join(" ") || scenario.kernel;
}

const verdictSigns = new Map([["agrees", "✓"], ["differs", "≠"], ["inconclusive", "?"]]);
const verdictMark = (verdict) =>
  verdictSigns.has(verdict) && element("span", { class: verdict }, `${verdictSigns.get(verdict)} ${verdict}`);

// How much a scenario has to show: its barrier's extra misses, else its own.
function interest(scenario) {
  const misses = (figures) => [...headlineWords.keys()].filter((metric) => metric !== "ns")
    .reduce((sum, metric) => sum + Math.abs(figureOf(figures, metric) ?? 0), 0);
  const extra = (metric) => Math.abs(figureOf(scenario.minus_baseline, metric) ?? 0);
  return misses(scenario.minus_baseline) + 1e-3 * extra("instructions") + 1e-6 * misses(scenario);
}
// Each section opens on this one.
const spotlight = scenarios.length > 0 ? largest(scenarios, interest) : undefined;

// Menus that hold each swept key but the `free` ones at one value, and the scenarios that are left.
// Each menu offers only what the earlier ones leave, so some always are.
function narrow(among, held, free, changed) {
  const menus = [];
  for (const key of sweptKeys.filter((each) => !free.includes(each))) {
    if (!(key in held)) held[key] = spotlight.keys.get(key);
    menus.push(menu(key, held, key, valuesOf(among, key), changed, (value) => valueText(key, value)));
    among = among.filter((scenario) => scenario.keys.get(key) === held[key]);
  }
  return { menus, chosen: among };
}
