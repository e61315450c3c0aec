// What is recorded of a scenario, the machine and the run, with whatever fields it has.

/** @type {(value: Json) => value is Facts} */
const isFacts = (value) => value !== null && typeof value === "object" && !Array.isArray(value);

/** @type {(name: string, value: Json) => string} */
const factText = (name, value) => {
  if (Array.isArray(value)) return value.map((each) => factText(name, each)).join("; ");
  if (typeof value !== "number") return isFacts(value) ? JSON.stringify(value) : String(value ?? "");
  return /^(size|line|heap_bytes)$/.test(name) ? sizeText(value) : String(Number(value.toFixed(4)));
};

// Every value, at whatever depth it lies. A machine's `sources` say where each came from.
/** @type {(facts: Facts, path?: string) => Row[]} */
const factRows = (facts, path = "") => Object.entries(facts).flatMap(([name, value]) => {
  if (isFacts(value)) return name === "sources" ? [] : factRows(value, `${path}${name}.`);
  const source = isFacts(facts.sources) ? facts.sources[name]?.toString() : undefined;
  return factText(name, value) === "" ? [] : [{ name: path + name, value: factText(name, value), source }];
});

/** @type {(id: string, title: string, facts: Facts) => Content} */
const factTable = (id, title, facts) => onRequest(id, title, () =>
  table(id, title, ["name", "value", "source"].map((key) => ({ key })), factRows(facts)));

function drawScenario() {
  if (scenarios.length === 0) return false;
  const scenario = inFocus();
  const rows = [false, true].flatMap((signed) => rowsOf(scenario, signed, "all"));
  const title = `Every figure of ${scenario.label}, for one ${scenario.unit}`;
  return [
    controls(slice([]).menus),
    aside(settingsText(scenario, Object.keys(scenario.settings))),
    cards("warning", scenario.faults),
    onRequest("detail", "Every figure, and the notes", () =>
      [table("detail", title, figureColumns.slice(1), rows), scenario.notes.map((note) => aside(note))]),
    factTable("ran", "How it ran, and why any metric is missing", scenario.facts),
  ];
}

function drawProvenance() {
  const { manifest, measured_on: measuredOn, ...facts } = provenance;
  return [
    machines.map((machine, place) => factTable(`model-${place}`, `The model of ${machine.name}`, machine)),
    measuredOn && factTable("measured", "The machine that was measured", measuredOn),
    factTable("run", "The version, flags and sources", { manifest: manifest?.path, set: manifest?.set, ...facts }),
    manifest?.text && onRequest("manifest", "The manifest", () => element("pre", {}, manifest.text)),
  ];
}
