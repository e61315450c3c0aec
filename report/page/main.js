// Draws the page, and again when the URL or the colour scheme changes.

// By the section's id in page.html.
const contents = {
  findings: drawFindings, figures: drawFigures, causes: drawCauses, sweep: drawSweep, costs: drawCosts,
  checks: drawChecks, agreement: drawAgreement, sites: drawSites, time: drawTime, objects: drawObjects,
  scenario: drawScenario, provenance: drawProvenance,
};
// The field is never redrawn, so it keeps its caret.
const filter = /** @type {HTMLInputElement} */ (byId("filter"));

function followUrl() {
  view = new URLSearchParams(location.hash.slice(1));
  filter.value = view.get("figures.filter") ?? "";
  showAll();
}

for (const [id, draw] of Object.entries(contents)) {
  byId(id).tabIndex = -1;
  byId(id).append(element("div"));
  byId("links").append(element("span", { id: `to-${id}` }, link(id, { at: id })));
  sections.set(id, { draw, reads });
}
drawHeading();
followUrl();
goToSection();
filter.addEventListener("input", () => change({ "figures.filter": filter.value }));
addEventListener("popstate", followUrl);
// A canvas keeps the colours that it was painted with.
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", showAll);
