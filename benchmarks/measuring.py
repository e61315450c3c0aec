"""How far the native arm can be trusted on this machine: measuring.py HEAPLINE PLUGIN EXPERIMENTS [PART...]"""

import collections
import itertools
import pathlib
import sys
import time

from native_runs import Json, host, reach, run_kernel, run_manifest

HEAPLINE, PLANTED_COST = sys.argv[1:3]
EXPERIMENTS = pathlib.Path(sys.argv[3])
HOST = host(HEAPLINE)
PAGE = 4096


def theory() -> None:
    """Uniform reads miss a level in the share of their memory that it does not hold."""
    capacities = {"l1d_misses": HOST["l1d"]["size"], "l2_misses": HOST["l2"]["size"],
                  "dtlb_misses": HOST["dtlb"]["entries"] * PAGE, "page_walks": HOST["stlb"]["entries"] * PAGE}
    multiples = [1.5, 1.75, 2.5, 3, 5, 8]  # the standards and the checks have 2, 4 and 6
    print("metric      ", *(f"{multiple:>12}x" for multiple in multiples), " (error ± reach)")
    cells: list[tuple[float, bool]] = []
    for (metric, capacity), _ in itertools.product(capacities.items(), range(2)):
        sizes = ",".join(str(int(capacity * multiple)) for multiple in multiples)
        figures = [own["measured"][metric] for own in run_kernel(HEAPLINE, "random-read", f"bytes={sizes}")]
        errors = [figure["value"] - (1 - 1 / multiple) for figure, multiple in zip(figures, multiples)]
        cells += [(abs(error), abs(error) <= reach(figure)) for error, figure in zip(errors, figures)]
        print(f"{metric:12}", *(f"{error:+.3f} ±{reach(figure):.3f}" for error, figure in zip(errors, figures)))
    print(f"of {len(cells)} cells, {sum(error <= 0.03 for error, _ in cells)} are within 0.03 of theory, "
          f"and the intervals of {sum(holds for _, holds in cells)} hold it")


def identical() -> None:
    """While the collector is idle, evacuated_percent changes nothing."""
    kernels = [("random-read", "bytes=64KiB"), ("random-read", "bytes=1MiB"), ("pointer-chase", "bytes=128KiB"),
               ("pointer-chase", "bytes=4MiB"), ("read-cache-pressure", "size=128"),
               ("read-cache-pressure", "size=64 index_bits=high barrier=brooks"),
               ("cross-region-stores", "heap_mb=64 barrier=g1"), ("tree-fragger", "live_mb=4 barrier=card")]
    effects: collections.Counter[str] = collections.Counter()
    misled = 0
    for (kernel, settings), _ in itertools.product(kernels, range(5)):
        change = run_kernel(HEAPLINE, kernel, settings + " evacuated_percent=25,26",
                            "--baseline", "evacuated_percent=25")[1]["minus_baseline"]
        effects.update(change["effect"].values())
        false = [metric for metric, effect in change["effect"].items() if effect in ("more", "less")]
        misled += bool(false)
        for metric in false:
            figure = change["measured"][metric]
            print(f"  {kernel} {settings}: {metric} {figure['value']:+.3f} ±{reach(figure):.3f}")
    print(f"of {5 * len(kernels)} comparisons of identical code, {misled} show more or less in some metric; "
          f"all effects: {dict(effects)}")


def planted() -> None:
    found = []
    for nodes, _ in itertools.product([400, 4000, 10_000, 100_000, 400_000], range(2)):
        base, own = run_kernel(HEAPLINE, "ring-steps", f"nodes={nodes} steps=100,103",
                               "--baseline", "steps=100", "--plugin", PLANTED_COST)
        change, whole = own["minus_baseline"], base["measured"]["ns"]["value"]
        found.append(change["effect"]["ns"] == "more")
        print(f"  {nodes:6} nodes: {change['measured']['ns']['value'] / whole:+.1%} "
              f"±{reach(change['measured']['ns']) / whole:.1%} {change['effect']['ns']}")
    print(f"a planted cost of 3% was found in {sum(found)} of {len(found)} runs")


def precision() -> None:
    print("pair                                                      heap  seconds  L1 misses  time")
    for kernel, settings in [("read-cache-pressure", "size=128 barrier=none,brooks"),
                             ("read-cache-pressure", "size=128 index_bits=high barrier=none,brooks"),
                             ("cross-region-stores", "heap_mb=64 barrier=none,g1"),
                             ("pointer-chase", "bytes=56MiB barrier=none,brooks"),
                             ("tree-fragger", "live_mb=8 barrier=none,card"),
                             ("tree-fragger", "live_mb=20 barrier=none,g1"),
                             ("tree-fragger", "live_mb=42 barrier=none,card")]:
        start = time.monotonic()
        base, own = run_kernel(HEAPLINE, kernel, settings)
        change = own["minus_baseline"]["measured"]
        print(f"{kernel + ' ' + settings.replace('barrier=', ''):56} {base['footprint']['heap_bytes'] >> 20:3} MiB "
              f"{time.monotonic() - start:5.1f}  ±{reach(change['l1d_misses']):.3f}     "
              f"±{reach(change['ns']) / base['measured']['ns']['value']:.1%}")


def differences_in(results: Json) -> dict[tuple[int, str, str], tuple[Json, str]]:
    """Each measured difference with its effect, by scenario, part and metric."""
    return {(index, part, metric): (figure, change["effect"][metric])
            for index, own in enumerate(results["scenarios"])
            for part, figures in [("", own), ("first_calls", own.get("first_calls", {}))]
            for change in [figures.get("minus_baseline", {})]
            for metric, figure in change.get("measured", {}).items()}


def reruns() -> None:
    """Two runs agree on a difference if their intervals meet."""
    runs = [differences_in(run_manifest(HEAPLINE, EXPERIMENTS / "brooks-pointer.toml")) for _ in range(5)]
    meetings = []
    for cell in runs[0]:
        figures = [run[cell][0] for run in runs]
        meet = [a["low"] <= b["high"] and b["low"] <= a["high"] for a, b in itertools.combinations(figures, 2)]
        meetings += meet
        if not all(meet) or any(run[cell][1] != "negligible" for run in runs):
            print(f"  scenario {cell[0]} {cell[2]:12}",
                  *(f"{each['value']:+.3f} ±{reach(each):.3f}" for each in figures),
                  "" if all(meet) else " apart")
    print(f"over five runs of the demo, {sum(meetings)} of {len(meetings)} pairs of intervals meet")


def settled() -> None:
    total: collections.Counter[tuple[str, bool]] = collections.Counter()
    for manifest in sorted(EXPERIMENTS.glob("*.toml")):
        if not any(line.startswith("barrier = [") for line in manifest.read_text().splitlines()):
            continue
        if manifest.stem == "heap-dump":  # it needs a dump
            continue
        start = time.monotonic()
        cells = differences_in(run_manifest(HEAPLINE, manifest))
        total.update((metric, effect != "unsettled") for (_, _, metric), (_, effect) in cells.items())
        print(f"  {manifest.stem:26} {sum(effect != 'unsettled' for _, effect in cells.values()):3} of {len(cells):3} "
              f"in {time.monotonic() - start:.0f} s")
    for metric in sorted({metric for metric, _ in total}):
        print(f"  {metric:26} {total[metric, True]:3} of {total[metric, True] + total[metric, False]:3}")
    print(f"{sum(count for (_, is_settled), count in total.items() if is_settled)} of {total.total()} "
          "barrier differences are settled")


PARTS = {part.__name__: part for part in (theory, identical, planted, precision, reruns, settled)}
print(HOST["cpu_model"])
for name in sys.argv[4:] or PARTS:
    print(f"\n{name}")
    PARTS[name]()
    sys.stdout.flush()
