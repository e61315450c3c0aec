// Each barrier's sites, as bars on one scale.

const sitesState = { held: Object.create(null) };

function barOf(figures, metric, top) {
  const predicted = predictedOf(figures, metric);
  const measured = measuredOf(figures, metric);
  const piece = (name, style) => element("div", { class: name, style });
  return element("div", { class: "bar" },
    predicted > 0 && piece("predicted", `width: ${percent(predicted / top)}`),
    measured && piece("interval", `left: ${percent(measured.low / top)}; width: ${percent((measured.high - measured.low) / top)}`),
    measured && piece("measured", `left: ${percent(measured.value / top)}`));
}

function sitePanel(scenario, figures, metric, top) {
  const sites = [...(figures.sites ?? [])].sort((a, b) => (figureOf(b, metric) ?? 0) - (figureOf(a, metric) ?? 0));
  const columns = [
    { title: "site", cell: (site) => site.name },
    { title: "", cell: (site) => barOf(site, metric, top) },
    { title: "predicted", number: true, cell: (site) => fixed(predictedOf(site, metric)) },
    { title: "measured", number: true, cell: (site) => fixed(measuredOf(site, metric)?.value) },
  ].filter((column) => !column.number || sites.some((site) => column.cell(site) !== ""));
  const total = predictedOf(figures, metric);
  const extra = predictedOf(figures.minus_baseline, metric);
  const sum = total !== undefined && ` ${fixed(total)} predicted in all` +
    (extra !== undefined && baselineOf(scenario) ? `, ${signed(extra)} against ${baselineOf(scenario).keys.get(comparedKeyOf(scenario))}` : "");
  return element("div", {},
    element("h3", {}, scenario.keys.get(comparedKey) ?? scenario.kernel, element("span", { class: "quiet" }, sum)),
    tableOf(columns, sites));
}

function drawSites(redraw) {
  const withSites = scenarios.filter((scenario) => [scenario, scenario.first_calls].some((part) => part?.sites?.length > 0));
  if (withSites.length === 0) return remark("No scenario has figures by site. The simulator and the probe give them.");
  const { menus, chosen } = narrow(withSites, sitesState.held, [comparedKey], redraw);
  const parts = menu("of", sitesState, "part", ["the operation", ...partsIn(chosen)], redraw, spaced);
  const figuresOf = (scenario) => scenario[sitesState.part] ?? (sitesState.part === "the operation" ? scenario : {});
  const sites = chosen.flatMap((scenario) => figuresOf(scenario).sites ?? []);
  const metrics = metricsIn(sites);
  sitesState.metric ??= metrics.find((metric) => sites.some((site) => figureOf(site, metric) >= negligible));
  const choice = menu("metric", sitesState, "metric", metrics, redraw, metricWords);
  const { metric } = sitesState;
  const top = sites.reduce((most, site) => Math.max(most, predictedOf(site, metric) ?? 0, measuredOf(site, metric)?.high ?? 0), negligible);
  return [
    controls(choice, menus, parts),
    remark(`${metricWords(metric)} for one operation, by what each access is for. Bars are predicted; dots are measured, with their 95% intervals.`),
    element("div", { class: "panels" }, chosen.map((scenario) => sitePanel(scenario, figuresOf(scenario), metric, top))),
  ];
}
