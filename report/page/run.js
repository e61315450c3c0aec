// The run, and the scenario that the reader is looking at.

const run = /** @type {Run} */ (JSON.parse(byId("data").textContent ?? ""));
const { scenarios, provenance } = run;
const machines = run.machines ?? (run.machine ? [run.machine] : []);
const comparedKey = provenance.baseline?.key ?? "barrier";

const wordsOf = (/** @type {string} */ metric) => run.metrics[metric]?.words ?? metric;
/** @type {(scenario: Scenario, key: string) => string} */
const settingOf = (scenario, key) => scenario.settings[key]?.text ?? "unset";
/** @type {(some: Scenario[], key: string) => string[]} */
const valuesOf = (some, key) => distinct(some.map((scenario) => settingOf(scenario, key)));
const indices = new Map(scenarios.map((scenario, index) => [scenario, index]));

// Each kernel's scenarios, and the keys in which they differ.
const sweeps = new Map(groupBy(scenarios, (scenario) => settingOf(scenario, "kernel")).map(([kernel, members]) => {
  const keys = distinct(members.flatMap(({ settings }) => Object.keys(settings)));
  return [kernel, { members, keys: keys.filter((key) => valuesOf(members, key).length > 1) }];
}));

const inFocus = () => scenarios[parseInt(chosen("scenario"))] ?? scenarios[run.costs[0]?.scenario ?? 0];
const sweepInFocus = () => sweeps.get(settingOf(inFocus(), "kernel")) ?? { members: [], keys: [] };

/** @type {(scenario: Scenario, keys: string[]) => string} */
const settingsText = (scenario, keys) => keys.map((key) => ` ${key}=${settingOf(scenario, key)}`).join("");

// The scenarios that differ from the one in focus only in the `free` keys, and a menu for each other key.
function slice(/** @type {string[]} */ free) {
  const [focus, { members, keys }] = [inFocus(), sweepInFocus()];
  const held = keys.filter((key) => !free.includes(key));
  /** @type {(other: Scenario, keys: string[]) => number} */
  const distance = (other, keys) => keys.filter((key) => settingOf(other, key) !== settingOf(focus, key)).length;
  const menus = ["kernel", ...held].map((key) => {
    const among = key === "kernel" ? scenarios : members;
    return menu(`focus.${key}`, key, valuesOf(among, key), settingOf(focus, key), (value) => {
      const fitting = among.filter((other) => settingOf(other, key) === value);
      const [nearest] = fitting.sort((a, b) => distance(a, keys) - distance(b, keys));
      change({ scenario: String(indices.get(nearest)) });
    });
  });
  const subject = `For one ${focus.unit} of ${settingOf(focus, "kernel")}${settingsText(focus, held)}.`;
  return { some: members.filter((other) => distance(other, held) === 0), menus, subject };
}

const scenarioLink = (/** @type {number} */ index) =>
  link(scenarios[index].label, { scenario: String(index), "detail.open": "1", at: "scenario" });

const partText = (name = "mutator") => (name === "mutator" ? "" : `, ${name}`);

/** @type {(id: string, some: Scenario[]) => [(scenario: Scenario) => Part | undefined, Content, string]} */
const choosePart = (id, some) => {
  const names = distinct(some.flatMap((scenario) => scenario.parts.map((part) => part.name)));
  const [name, choice] = choose(`${id}.part`, "part", names);
  return [(scenario) => scenario.parts.find((part) => part.name === name), choice, partText(name)];
};

/** @type {(all: (Figures | undefined)[], wanted?: (figure: Figure) => unknown) => string[]} */
const metricsIn = (all, wanted = () => true) => {
  const names = distinct(all.flatMap((figures) => Object.keys(figures ?? {})));
  return names.filter((name) => all.some((figures) => figures?.[name] && wanted(figures[name] ?? {})));
};

// Misses and time come before counts of the code.
const shownIn = (/** @type {(Figures | undefined)[]} */ all) => metricsIn(all, (figure) => figure.shown)
  .sort((a, b) => Number(run.metrics[a]?.is_code ?? 0) - Number(run.metrics[b]?.is_code ?? 0));

/** @type {(scenario: Scenario, metric: string, figure: Figure | undefined, signed?: boolean) => FigureRow} */
const figureRow = (scenario, metric, figure, signed = false) =>
  ({ scenario: scenario.label, index: indices.get(scenario) ?? 0, metric, signed, ...figure });
