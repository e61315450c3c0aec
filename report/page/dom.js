// Elements, and the text of numbers. Text reaches the page only as text nodes and attribute values, never as markup.

/**
 * An attribute that is a function listens for the event of its name.
 * @type {<Tag extends keyof HTMLElementTagNameMap>(tag: Tag,
 *   attributes?: Record<string, string | false | EventListener>, ...children: Content[]) => HTMLElementTagNameMap[Tag]}
 */
const element = (tag, attributes = {}, ...children) => {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if (value !== false) made.setAttribute(name, value);
  }
  const add = (/** @type {Content} */ child) => {
    if (Array.isArray(child)) child.forEach(add);
    else if (child) made.append(child);
  };
  add(children);
  return made;
};

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const aside = (/** @type {Content[]} */ ...text) => element("p", { class: "quiet" }, text);
const controls = (/** @type {Content[]} */ ...fields) => element("div", { class: "controls" }, fields);
const panels = (/** @type {Content[]} */ ...items) => element("div", { class: "panels" }, items);

/** @type {(kind: string, items: Content[]) => Content} */
const cards = (kind, items) => items.map((item) => element("div", { class: `card ${kind}` }, item));

/** @type {(name: string, text: string, click: () => void) => HTMLElement} */
const button = (name, text, click) => element("button", { name, click }, text);

/** @type {(action: () => void) => EventListener} */
const instead = (action) => (event) => {
  event.preventDefault();
  action();
};

/** @type {(name: string, content: Blob) => void} */
const save = (name, content) => element("a", { download: name, href: URL.createObjectURL(content) }).click();

/** @type {<T>(values: T[]) => T[]} */
const distinct = (values) => [...new Set(values)];

/** @type {<T, Key>(items: T[], keyOf: (item: T) => Key) => [Key, T[]][]} */
const groupBy = (items, keyOf) => {
  const groups = new Map(items.map((item) => [keyOf(item), items.slice(0, 0)]));
  for (const item of items) groups.get(keyOf(item))?.push(item);
  return [...groups];
};

// Rounds as the text output does.
/** @type {(value: number | undefined, signed?: boolean) => string} */
const amount = (value, signed = false) => {
  if (value === undefined) return "";
  const digits = Math.abs(value).toFixed(Math.abs(value) >= 100 ? 0 : 2);
  if (value < 0 && Number(digits) > 0) return `-${digits}`;
  return signed ? `+${digits}` : digits;
};

const percent = (/** @type {number} */ share) => `${(100 * share).toFixed(Math.abs(share) < 0.1 ? 1 : 0)}%`;
const signedPercent = (/** @type {number} */ share) =>
  (share >= 10 ? `${(1 + share).toFixed(0)}x` : `${share < 0 ? "" : "+"}${percent(share)}`);

function sizeText(/** @type {number} */ bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(2))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}
