function introduce() {
  const { provenance = {} } = results;
  const kernels = valuesOf(scenarios, "kernel").join(", ");
  const sources = distinct(scenarios.flatMap((scenario) => Object.values(scenario.measured ?? {}).map((each) => each.source)));
  const predicts = scenarios.some((scenario) => Object.keys(scenario.predicted ?? {}).length > 0);
  document.title = `${kernels} · heapline report`;
  document.querySelector("h1").textContent = kernels;
  document.getElementById("summary").textContent = [
    counted(scenarios.length, "scenario"),
    predicts ? `predicted by the model of ${machines.map(({ name }) => name).join(" and of ")}` : "nothing predicted",
    sources.length > 0 ? `measured on ${provenance.measured_on?.cpu_model || "an unnamed CPU"} by ${sources.join(" and ")}` : "nothing measured",
    provenance.started,
  ].filter(Boolean).join(" · ");
}

introduce();
live("findings", drawFindings);
const chartSections = [live("causes", drawCauses), live("sweep", drawSweep), live("agreement", drawAgreement)];
live("sites", drawSites);
live("time", drawTime);
live("objects", drawObjects);
live("scenarios", drawTable);
live("machine", drawMachine);
live("provenance", drawProvenance);
// A canvas keeps the colours that it was painted with.
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => chartSections.forEach((redraw) => redraw()));
