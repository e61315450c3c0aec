// The assessment's sentences, word for word.

function drawHeading() {
  const kernels = [...sweeps.keys()];
  const totals = scenarios.flatMap(({ parts }) => parts.map((part) => part.total));
  const has = (/** @type {Arm} */ arm) => metricsIn(totals, (figure) => arm in figure).length > 0;
  const measuredOn = provenance.imported_from ? `read from ${provenance.imported_from}`
    : `measured on ${provenance.measured_on?.cpu_model || "an unnamed CPU"}`;
  document.title = `heapline report: ${kernels.length > 3 ? `${kernels.length} kernels` : kernels.join(", ")}`;
  byId("title").textContent = document.title;
  byId("summary").textContent = [
    `${scenarios.length} scenario${scenarios.length === 1 ? "" : "s"}`,
    has("predicted") ? `predicted by the model of ${machines.map(({ name }) => name).join(", ")}` : "nothing predicted",
    has("measured") ? measuredOn : "nothing measured",
    provenance.started.slice(0, 10),
  ].filter(Boolean).join(" · ");
}

const drawFindings = () => [cards("finding", run.findings), run.model_match && aside(run.model_match)];

// The findings already tell a lone cost in full.
const drawCosts = () => run.costs.length > 1 && element("ol", {}, run.costs.map(({ title, sentences, scenario }) =>
  element("li", {}, link(title, { scenario: String(scenario), at: "sweep" }), element("p", {}, sentences.join(" ")))));

/** @type {(id: string, remarks: Remark[]) => Content[]} */
const remarkItems = (id, remarks) => remarks.map(({ text, scenarios: where }, place) => [
  text,
  where.length > 1 && onRequest(`${id}-${place}`, "where", () => where.map((index) => aside(scenarioLink(index)))),
]);

function drawChecks() {
  const notes = [...(run.notes ?? []), ...remarkItems("note", run.remarks)];
  const warnings = cards("warning", remarkItems("check", run.checks));
  return [warnings, notes.length > 0 && onRequest("notes", `Notes (${notes.length})`, () => cards("", notes))];
}
