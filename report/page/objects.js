// The kernel's object, at each place where it can start within a cache line.

const shapeOf = (/** @type {Scenario} */ scenario) =>
  run.objects.shapes[run.objects.of_scenario[indices.get(scenario) ?? -1] ?? -1];

/** @type {(name: string, attributes?: Record<string, string>) => Content} */
const objectPart = (name, attributes) =>
  element("span", { class: `part ${name}`, ...attributes }, name === "field" ? "f" : name[0].toUpperCase());

/** @type {(shape: Shape, members: Scenario[]) => Content} */
const objectFigure = ({ text, line, parts, places }, members) => {
  const length = (/** @type {number} */ bytes) => `${(50 * bytes) / line}%`;
  const rows = places.map(({ mark, is_split: isSplit }) => element("div", { class: "placing" },
    element("span", { class: "number quiet" }, `byte ${mark}`),
    element("div", { class: "lines" }, parts.map(({ name, offset, bytes }) => objectPart(name, {
      title: `${name}: ${bytes} bytes at offset ${offset}`,
      style: `left: ${length(mark + offset)}; width: ${length(Math.min(bytes, 2 * line - mark - offset))}`,
    }))),
    element("span", { class: "differs" }, isSplit && "split")));
  const [barriers, layouts] = ["barrier", "layout"].map((key) => valuesOf(members, key).join(", "));
  return element("figure", {}, element("h3", {}, `${barriers}, with layout ${layouts}`), element("p", {}, text), rows);
};

function drawObjects() {
  if (run.objects.shapes.length === 0) return false;
  const { some, menus } = slice(["barrier", "layout"]);
  const groups = groupBy(some.filter(shapeOf), shapeOf);
  const names = distinct(groups.flatMap(([shape]) => shape.parts.map((part) => part.name)));
  return [
    controls(menus),
    aside(groups.length === 0 ? "This kernel has no object whose shape is known."
      : `Each row is two cache lines of ${groups[0][0].line} bytes, with the object at one of the places it can take ` +
        "when many lie back to back. The number is how far into the first line its mark word (M) starts."),
    element("p", { class: "key quiet" }, names.map((name) => [element("span", {}, objectPart(name), ` ${name}`), " "])),
    panels(groups.map(([shape, members]) => objectFigure(shape, members))),
  ];
}
