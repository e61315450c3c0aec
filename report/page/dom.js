// Text reaches the page only as text nodes and attribute values, never as markup.

function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if (value !== undefined && value !== false) made.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) made.append(child);
  }
  return made;
}

const remark = (...text) => element("p", { class: "quiet" }, text);
const percent = (share) => `${100 * share}%`;
const spaced = (name) => name.replaceAll("_", " ");
const distinct = (values) => [...new Set(values)];
const largest = (items, size) => items.reduce((best, item) => (size(item) > size(best) ? item : best));
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// A menu for state[key], which becomes the first of `values` if it is none of them.
function menu(label, state, key, values, changed, textOf = String) {
  if (!values.includes(state[key])) state[key] = values[0];
  if (values.length < 2) return null;
  const options = values.map((value) => element("option", { selected: value === state[key] }, textOf(value)));
  const change = (event) => {
    state[key] = values[event.target.selectedIndex];
    changed();
  };
  return element("label", {}, `${label} `, element("select", { name: label, change }, options));
}

const controls = (...menus) => element("div", { class: "controls" }, menus);

// Fills a section with what `draw` gives, and again whenever `draw`'s argument is called.
function live(id, draw) {
  const section = document.getElementById(id);
  const redraw = () => {
    const focused = section.contains(document.activeElement) && document.activeElement.name;
    const scrolled = section.querySelector(".scroll")?.scrollLeft;
    const old = [...section.querySelectorAll("canvas")];
    const content = element("div", {}, draw(redraw));
    old.forEach((canvas) => Chart.getChart(canvas)?.destroy());
    section.replaceChildren(section.firstElementChild, content);
    section.querySelectorAll("canvas").forEach((canvas) => new Chart(canvas, canvas.configuration));
    section.querySelector(".scroll")?.scrollTo(scrolled ?? 0, 0);
    [...section.querySelectorAll("[name]")].find((field) => field.name === focused)?.focus({ preventScroll: true });
  };
  redraw();
  return redraw;
}

// Shows or hides a section that only some results can fill, with its link.
function offer(id, isFilled) {
  document.querySelectorAll(`#${id}, [href="#${id}"]`).forEach((each) => { each.hidden = !isFilled; });
  return isFilled;
}

// Each column is {title, cell(row), number}.
function tableOf(columns, rows) {
  const cell = (tag, column, content) => element(tag, { class: column.number && "number" }, content);
  return element("table", {},
    element("thead", {}, element("tr", {}, columns.map((column) => cell("th", column, column.title)))),
    element("tbody", {}, rows.map((row) =>
      element("tr", {}, columns.map((column) => cell("td", column, column.cell(row)))))));
}

const scrolling = (content) => element("div", { class: "scroll" }, content);
