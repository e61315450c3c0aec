// What `heapline explain` found, if these results are its.

const causesState = { held: Object.create(null) };

function curveChart(title, curve) {
  const axis = axisOf("bytes", curve.map((point) => point.size));
  const placed = (point) => ({
    x: axis.place(point.size), y: point.misses,
    text: [`${sizeText(point.size)} ${point.level ?? ""}`, `${fixed(point.misses)} misses, ${(100 * point.miss_ratio).toFixed(1)}% of accesses`],
  });
  const marks = curve.filter((point) => point.level).map((point, level) =>
    ({ ...styleOfSeries(level + 1), label: `${point.level}, ${sizeText(point.size)}`, data: [placed(point)], pointRadius: 6 }));
  const line = { ...styleOfSeries(0), label: "predicted", data: curve.map(placed), showLine: true, pointRadius: 0, pointStyle: "line" };
  const x = { ...axis.scale, title: { display: true, text: "size of a fully associative LRU cache" } };
  return element("figure", {}, element("h3", {}, title), chartOf(title, [...marks, line], x, "", {}));
}

function classesTable(classes) {
  const figure = (title) => ({ title, number: true, cell: ([, misses]) => fixed(misses[title]) });
  return element("div", {}, element("h3", {}, "Misses by class"), scrolling(tableOf(
    [{ title: "cache", cell: ([level]) => level }, ...["cold", "capacity", "conflict", "coherence"].map(figure)], Object.entries(classes))));
}

function drawCauses(redraw) {
  const explained = scenarios.filter((scenario) => scenario.explanation);
  if (!offer("causes", explained.length > 0)) return null;
  const { menus, chosen: [{ explanation }] } = narrow(explained, causesState.held, [], redraw);
  const parts = menu("of", causesState, "part", ["the operation", ...partsIn([explanation])], redraw, spaced);
  const causes = explanation[causesState.part] ?? explanation;
  const curves = [["Data misses for one operation", causes.miss_ratio_curve], ["Code misses for one operation", causes.code_miss_ratio_curve]];
  return [
    controls(menus, parts),
    element("ul", {}, explanation.sentences.map((sentence) => element("li", {}, sentence))),
    element("div", { class: "panels" },
      curves.filter(([, curve]) => curve?.length > 0).map(([title, curve]) => curveChart(title, curve)),
      causes.miss_classes && classesTable(causes.miss_classes)),
  ];
}
