// The reader's choices. All of them are in `view`, which the URL mirrors, so that a link restores them.

let view = new URLSearchParams();
// For each section, what draws it and which choices that has read.
const sections = /** @type {Map<string, { draw: () => Content, reads: Set<string> }>} */ (new Map());
const reads = /** @type {Set<string>} */ (new Set());

function chosen(/** @type {string} */ key) {
  reads.add(key);
  return view.get(key) ?? "";
}

// A section with nothing to draw is hidden.
/** @type {(id: string, draw: () => Content) => void} */
const show = (id, draw) => {
  const section = byId(id);
  const old = /** @type {Element} */ (section.lastElementChild);
  const focused = old.contains(document.activeElement) && document.activeElement?.getAttribute("name");
  const scrolls = [...old.querySelectorAll(".scroll")].map((each) => each.scrollLeft);
  reads.clear();
  const content = element("div", {}, draw());
  sections.set(id, { draw, reads: new Set(reads) });
  old.replaceWith(content);
  old.querySelectorAll("canvas").forEach((canvas) => Chart.getChart(canvas)?.destroy());
  section.hidden = byId(`to-${id}`).hidden = !content.hasChildNodes();
  content.querySelectorAll("canvas").forEach((canvas) => canvas.dispatchEvent(new Event("attached")));
  content.querySelectorAll(".scroll").forEach((each, place) => each.scrollTo(scrolls[place] ?? 0, 0));
  const field = focused && content.querySelector(`[name="${CSS.escape(focused)}"]`);
  if (field instanceof HTMLElement) field.focus({ preventScroll: true });
};

const showAll = () => sections.forEach(({ draw }, id) => show(id, draw));

// Redraws the sections that depend on the changes. An empty value restores the default.
function change(/** @type {Record<string, string>} */ changes) {
  const section = document.activeElement?.closest("section");
  const top = section?.getBoundingClientRect().top ?? 0;
  if (section) view.set("at", section.id);
  for (const [key, value] of Object.entries(changes)) {
    view.delete(`${key.split(".")[0]}.page`);
    if (value) view.set(key, value);
    else view.delete(key);
  }
  for (const [id, { draw, reads }] of sections) {
    if (Object.keys(changes).some((key) => reads.has(key))) show(id, draw);
  }
  // A section above may have changed its height.
  if (section) scrollBy(0, section.getBoundingClientRect().top - top);
  history.replaceState(null, "", `#${view}`);
}

function goToSection() {
  const id = view.get("at") ?? "";
  if (!sections.has(id)) return;
  byId(id).scrollIntoView();
  byId(id).focus({ preventScroll: true });
}

// Goes to the section `at`, and Back returns.
/** @type {(text: string, changes: Record<string, string>) => HTMLElement} */
const link = (text, changes) => {
  const click = instead(() => {
    history.pushState(null, "");
    change(changes);
    goToSection();
  });
  return element("a", { href: `#${new URLSearchParams(changes)}`, click }, text);
};

/**
 * @type {(name: string, label: string, values: string[], current: string, picked: (value: string) => void,
 *   textOf?: (value: string) => string) => Content}
 */
const menu = (name, label, values, current, picked, textOf = String) => {
  const options = values.map((value) => element("option", { value, selected: value === current && "" }, textOf(value)));
  const pick = (/** @type {Event} */ { target }) => target instanceof HTMLSelectElement && picked(target.value);
  return values.length > 1 && element("label", {}, `${label} `, element("select", { name, change: pick }, options));
};

// The choice for `key`, with its menu.
/** @type {(key: string, label: string, values: string[], usual?: string) => [string, Content]} */
const choose = (key, label, values, usual = values[0]) => {
  const current = values.includes(chosen(key)) ? chosen(key) : usual;
  const textOf = key.endsWith(".metric") ? wordsOf : String;
  return [current, menu(key, label, values, current, (value) => change({ [key]: value }), textOf)];
};

const toggle = (/** @type {string} */ id) => change({ [`${id}.open`]: chosen(`${id}.open`) ? "" : "1" });

// Detail that is drawn only once it is opened.
/** @type {(id: string, title: string, draw: () => Content) => Content} */
const onRequest = (id, title, draw) => {
  const isOpen = chosen(`${id}.open`) !== "";
  const summary = element("summary", { name: `${id}.open`, click: instead(() => toggle(id)) }, title);
  return element("details", { open: isOpen && "" }, summary, isOpen && draw());
};
