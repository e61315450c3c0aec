// The kernel's object, at each place where it can start within a cache line.

const objectsState = { held: Object.create(null) };
const lineOfMachine = (scenario) => (machines.find((machine) => machine.name === scenario.keys.get("machine")) ?? machines[0]).l1d?.line ?? 64;
const partLetters = { forwarding: "F", mark: "M", class: "C", length: "L", reference: "R", elements: "E", field: "f" };
const greatestDivisor = (a, b) => (b === 0 ? a : greatestDivisor(b, a % b));

// Where the mark word falls, when such objects lie back to back from the start of a line.
function placesOf(shape, lineBytes) {
  const step = greatestDivisor(shape.size ?? shape.alignment, lineBytes);
  const first = shape.start < 0 ? 8 : 0;
  return Array.from({ length: lineBytes / step }, (_, i) => first + ((i * step - shape.start - first) % lineBytes));
}

function objectFigure(members) {
  const { shape } = members[0];
  const lineBytes = lineOfMachine(members[0]);
  const drawn = 2 * lineBytes;
  const lineOf = (place, part) => Math.floor((place + part.offset) / lineBytes);
  const read = shape.parts.find((part) => part.name === "length" || part.name === "reference");
  const lead = shape.parts[0];
  const isSplit = (place) => read && lineOf(place, lead) !== lineOf(place, read);
  const places = placesOf(shape, lineBytes).sort((a, b) => a - b);
  const row = (place) => element("div", { class: "placing" },
    element("span", { class: "number quiet" }, `+${place}`),
    element("div", { class: "lines" },
      shape.parts.map((part) => element("div", {
        class: `part ${part.name}`, title: `${part.name}: ${part.bytes} bytes at offset ${part.offset}`,
        style: `left: ${percent((place + part.offset) / drawn)}; width: ${percent(Math.min(part.bytes, drawn - place - part.offset) / drawn)}`,
      }, partLetters[part.name])),
      [0, 0.5, 1].map((edge) => element("div", { class: "edge", style: `left: ${percent(edge)}` }))),
    element("span", { class: "differs" }, isSplit(place) && "split"));
  const split = read && `In ${places.filter(isSplit).length} of ${counted(places.length, "position")} the ${lead.name} word ` +
    `lies on another line than the ${read.name === "length" ? "length" : "first reference"}.`;
  const named = (key) => valuesOf(members, key).join(", ");
  return element("figure", {},
    element("h3", {}, `${named("barrier")} `, element("span", { class: "quiet" }, `with layout ${named("layout")}`)),
    element("p", {}, `This is ${shape.what}${shape.size ? `, in ${shape.size} bytes` : ""}. `, split),
    places.map(row));
}

function drawObjects(redraw) {
  const shaped = scenarios.filter((scenario) => scenario.shape);
  if (shaped.length === 0) return remark("These scenarios have no object whose shape is known.");
  const { menus, chosen } = narrow(shaped, objectsState.held, ["barrier", "layout"], redraw);
  const names = distinct(chosen.flatMap((scenario) => scenario.shape.parts.map((part) => part.name)));
  return [
    controls(menus),
    remark(`Each row is two lines of ${lineOfMachine(chosen[0])} bytes, with the object at one of the positions that it takes when its like lie back to back.`),
    element("p", { class: "key quiet" }, names.map((name) =>
      [element("span", {}, element("span", { class: `part ${name}` }, partLetters[name]), ` ${name}`), " "])),
    element("div", { class: "panels" }, [...groupBy(chosen, (scenario) => scenario.shape).values()].map(objectFigure)),
  ];
}
