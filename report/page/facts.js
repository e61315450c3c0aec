// The machine and the provenance, with whatever fields they have.

const isRecord = (value) => value !== null && typeof value === "object" && !Array.isArray(value);

function plainText(value) {
  if (Array.isArray(value)) return distinct(value.map(plainText)).filter(Boolean).join("; ");
  if (isRecord(value)) return Object.entries(value).map(([name, inner]) => `${spaced(name)}: ${plainText(inner)}`).join(", ");
  return typeof value === "number" ? String(+value.toFixed(3)) : String(value ?? "");
}

function factList(facts) {
  return element("dl", { class: "facts" }, Object.entries(facts).filter(([, value]) => plainText(value) !== "")
    .map(([name, value]) => [element("dt", {}, spaced(name)), element("dd", {}, plainText(value))]));
}

// Every value with its source, at whatever depth it lies.
function sourcedValues({ sources, ...fields }, path = "") {
  return Object.entries(fields).flatMap(([name, value]) => (isRecord(value)
    ? sourcedValues(value, `${path}${name}.`)
    : [{ name: path + name, value: machineValueText(name, value), source: sources?.[name] }]));
}

const machineValueText = (name, value) =>
  (["size", "line"].includes(name) && typeof value === "number" ? sizeText(value) : plainText(value));

function machineFacts(machine) {
  const withoutSources = ({ sources, ...fields }) => fields;
  const fields = Object.entries(withoutSources(machine)).map(([name, value]) => [name, isRecord(value) ? withoutSources(value) : value]);
  const isLevel = ([, value]) => isRecord(value) && "ways" in value;
  const levels = fields.filter(isLevel);
  const column = (name) => ({
    title: spaced(name),
    number: levels.some(([, level]) => typeof level[name] === "number"),
    cell: ([, level]) => machineValueText(name, level[name]),
  });
  const columns = [{ title: "level", cell: ([name]) => name }, ...distinct(levels.flatMap(([, level]) => Object.keys(level))).map(column)];
  const sourced = sourcedValues(machine).filter((row) => row.source);
  return [
    levels.length > 0 && scrolling(tableOf(columns, levels)),
    factList(Object.fromEntries(fields.filter((entry) => !isLevel(entry)))),
    sourced.length > 0 && element("details", {}, element("summary", {}, "Where each value came from"),
      scrolling(tableOf(["name", "value", "source"].map((title) => ({ title, cell: (row) => plainText(row[title]) })), sourced))),
  ];
}

const machineState = {};

function drawMachine(redraw) {
  const choice = menu("model", machineState, "machine", machines, redraw, (machine) => machine.name);
  const measuredOn = results.provenance?.measured_on;
  const isAnother = measuredOn && JSON.stringify(measuredOn) !== JSON.stringify(machineState.machine);
  return [
    choice && controls(choice),
    element("h3", {}, measuredOn && !isAnother ? "Modelled and measured" : "Modelled"), machineFacts(machineState.machine),
    isAnother && [element("h3", {}, "Measured on"), machineFacts(measuredOn)],
  ];
}

function drawProvenance() {
  const { manifest, measured_on: measuredOn, huge_page_shares: byScenario, ...facts } = results.provenance ?? {};
  return [
    factList({ manifest: manifest?.path, set: manifest?.set, ...facts, measured_on: measuredOn?.cpu_model, notes: results.notes }),
    manifest?.text && element("pre", {}, manifest.text),
  ];
}
