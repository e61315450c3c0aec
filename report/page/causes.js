// What `heapline explain` found, if the run is its.

/** @type {(id: string, title: string, subject: string, curve?: Curve) => Content} */
const curveChart = (id, title, subject, curve = []) => {
  if (curve.length === 0) return false;
  const rows = curve.map((point) => ({ ...point, value: point.size, text: sizeText(point.size) }));
  const { place, scale } = axisOf("size of a fully associative LRU cache", rows);
  const points = rows.map(({ size, text, misses }) => ({ x: place(size), y: misses, text: [text, amount(misses)] }));
  const levels = rows.filter(({ level }) => level).map((row, index) =>
    ({ ...seriesStyle(index + 1), label: `${row.level}, ${row.text}`, data: [points[rows.indexOf(row)]], radius: 6 }));
  const datasets = [...levels, { ...lineStyle(themed("blue")), label: "predicted", data: points }];
  return chart(id, { title, caption: `${subject} Marks are the model's caches.`, datasets, x: scale }, [
    { key: "size", cell: (row) => row.text },
    { key: "misses" },
    { key: "miss_ratio", title: "of accesses", cell: (row) => percent(row.miss_ratio) },
    { key: "level" },
  ], rows);
};

function drawCauses() {
  if (!scenarios.some(({ sentences, parts }) => sentences.length > 0 || parts[0].miss_classes)) return false;
  const { menus, subject } = slice([]);
  const [partOf, partMenu, part] = choosePart("causes", [inFocus()]);
  const causes = partOf(inFocus());
  const rows = Object.entries(causes?.miss_classes ?? {}).map(([cache, misses]) => ({ ...misses, cache }));
  const columns = ["cache", "cold", "capacity", "conflict", "coherence"].map((key) => ({ key }));
  const title = `Misses by class${part}`;
  return [
    controls(menus, partMenu),
    cards("", inFocus().sentences),
    panels(curveChart("data-curve", `Data misses${part}`, subject, causes?.miss_ratio_curve),
      curveChart("code-curve", `Code misses${part}`, subject, causes?.code_miss_ratio_curve),
      rows.length > 0 && element("div", {}, element("h3", {}, title), table("classes", title, columns, rows))),
  ];
}
