// The one table: it sorts, turns pages, and saves itself as CSV or Markdown.

const rowsOnAPage = 20;
const collator = new Intl.Collator("en", { numeric: true });

// Rows that lack the value come last either way.
/** @type {<R extends Row>(rows: R[], key: string, by: number) => R[]} */
const sorted = (rows, key, by) => [...rows].sort(({ [key]: a }, { [key]: b }) => {
  if (a === undefined || b === undefined) return Number(a === undefined) - Number(b === undefined);
  return by * (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(String(a), String(b)));
});

/** @type {<R extends Row>(column: Column<R>, row: R, above?: R) => Content} */
const cellOf = (column, row, above) => {
  const value = row[column.key];
  if (value === undefined) return "";
  return column.cell ? column.cell(row, above) : typeof value === "number" ? amount(value) : String(value);
};

/** @type {<R extends Row>(columns: Column<R>[], rows: R[]) => string} */
const csvOf = (columns, rows) => {
  const keys = columns.flatMap((column) => [column.key, ...(column.also ?? [])]);
  // The apostrophe keeps a spreadsheet from running text as a formula.
  const field = (/** @type {Row[string]} */ value) =>
    (typeof value === "string" ? `"${value.replace(/^(?=\s*[=+\-@])/, "'").replaceAll('"', '""')}"` : value);
  return [keys, ...rows.map((row) => keys.map((key) => row[key]))].map((line) => `${line.map(field)}\r\n`).join("");
};

/** @type {<R extends Row>(title: string, columns: Column<R>[], rows: R[]) => string} */
const markdownOf = (title, columns, rows) => {
  const plain = (/** @type {Content} */ content) =>
    (element("p", {}, content).textContent ?? "").replace(/[\\|*_`~$&<>[\]]/g, "\\$&").replace(/\s+/g, " ");
  const line = (/** @type {Content[]} */ cells) => `| ${cells.map(plain).join(" | ")} |\n`;
  const heading = line(columns.map((column) => column.title ?? column.key)) + line(columns.map(() => "---"));
  return `${plain(title)}\n\n${heading}${rows.map((row) => line(columns.map((each) => cellOf(each, row)))).join("")}`;
};

// Leaves out empty columns.
/** @type {<R extends Row>(id: string, title: string, all: Column<R>[], given: R[]) => Content} */
const table = (id, title, all, given) => {
  const columns = all.filter(({ key }) => given.some((row) => row[key] !== undefined));
  const numeric = columns.map(({ key }) => given.some((row) => typeof row[key] === "number"));
  const order = chosen(`${id}.sort`);
  const rows = order ? sorted(given, order.replace(/^-/, ""), order.startsWith("-") ? -1 : 1) : given;
  const pages = Math.ceil(rows.length / rowsOnAPage);
  const page = Math.max(1, Math.min(pages, parseInt(chosen(`${id}.page`)) || 1));
  const first = (page - 1) * rowsOnAPage;
  const shown = rows.slice(first, first + rowsOnAPage);

  const headings = columns.map(({ key, title = key }, place) => {
    // The largest number first, then the reverse, then the run's own order.
    const orders = numeric[place] ? [`-${key}`, key, ""] : [key, `-${key}`, ""];
    const sort = () => change({ [`${id}.sort`]: orders[(orders.indexOf(order) + 1) % orders.length] });
    const direction = order === key ? "ascending" : order === `-${key}` && "descending";
    return element("th", { class: numeric[place] && "number", "aria-sort": direction },
      button(`${id}.sort.${key}`, title, sort));
  });
  const body = shown.map((row, line) => element("tr", {}, columns.map((column, place) =>
    element("td", { class: numeric[place] ? "number" : column.key }, cellOf(column, row, shown[line - 1])))));
  // Not `disabled`, which would drop the keyboard's focus on the last page.
  const turn = (/** @type {string} */ text, /** @type {number} */ to) => pages > 1 && element("button",
    { name: `${id}.${text}`, "aria-disabled": String(to === page), click: () => change({ [`${id}.page`]: `${to}` }) },
    text);
  const range = rows.length > 0 ? `${first + 1} to ${first + shown.length} of ${rows.length}` : "Nothing matches.";
  return element("div", { id: `${id}-table` },
    controls(turn("previous", Math.max(1, page - 1)), turn("next", Math.min(pages, page + 1)),
      element("span", { role: "status" }, pages !== 1 && range),
      button(`${id}.csv`, "save CSV", () => save(`${id}.csv`, new Blob([csvOf(columns, rows)]))),
      button(`${id}.md`, "save Markdown", () => save(`${id}.md`, new Blob([markdownOf(title, columns, rows)])))),
    element("div", { class: "scroll", tabindex: "0", role: "region", "aria-label": title },
      element("table", {}, element("thead", {}, element("tr", {}, headings)), element("tbody", {}, body))));
};
