// The predicted time in its parts, beside the measured time.

const timeState = { held: Object.create(null) };
const timeParts = new Map([["instruction_ns", "instructions"], ["cache_ns", "caches"], ["tlb_ns", "TLBs"], ["fence_ns", "fences"]]);

function timeBar(scenario, top) {
  const bar = barOf({ measured: scenario.measured }, "ns", top);
  let left = 0;
  for (const [part, words] of timeParts) {
    const ns = Math.max(0, predictedOf(scenario, part) ?? 0);
    const style = `left: ${percent(left / top)}; width: ${percent(ns / top)}`;
    if (ns > 0) bar.prepend(element("div", { class: `share ${part}`, title: `${words}: ${fixed(ns)} ns`, style }));
    left += ns;
  }
  return bar;
}

function drawTime(redraw) {
  const timed = scenarios.filter((scenario) => [...timeParts.keys()].some((part) => predictedOf(scenario, part) !== undefined));
  if (!offer("time", timed.length > 0)) return null;
  const across = sweptKeys.includes(comparedKey) ? comparedKey : sweptKeys.find((key) => valuesOf(timed, key).length <= mostListed);
  const { menus, chosen } = narrow(timed, timeState.held, [across], redraw);
  const top = Math.max(negligible, ...chosen.flatMap((scenario) => [predictedOf(scenario, "ns") ?? 0, measuredOf(scenario, "ns")?.high ?? 0]));
  const figure = (title, value) => ({ title, number: true, value, cell: (scenario) => fixed(value(scenario)) });
  const swatch = (part, words) => [element("span", { class: `swatch share ${part}` }), ` ${words}`];
  const columns = [
    { title: across ?? "kernel", value: String, cell: (scenario) => valueText(across, scenario.keys.get(across ?? "kernel")) },
    { title: "", value: String, cell: (scenario) => timeBar(scenario, top) },
    figure("predicted", (scenario) => predictedOf(scenario, "ns")),
    figure("measured", (scenario) => measuredOf(scenario, "ns")?.value),
    ...[...timeParts].map(([part, words]) => figure(swatch(part, words), (scenario) => predictedOf(scenario, part))),
  ];
  return [
    controls(menus),
    remark("ns for one operation. Bars are predicted; dots are measured, with their 95% intervals."),
    scrolling(tableOf(filledIn(columns, chosen), chosen)),
  ];
}
