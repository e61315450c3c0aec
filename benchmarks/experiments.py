"""Every shipped experiment with `--arms sim`: its CPU time, and how far its figures are from a long exact run's.
experiments.py HEAPLINE FOLDER [--against OTHER_HEAPLINE] [--keep FOLDER] [--no-exact] [--only NAME ...]"""

import argparse
import json
import os
import pathlib
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

MISS_RATES = ("l1d_misses", "l2_misses", "l3_misses", "dtlb_misses", "page_walks", "l1i_misses", "itlb_misses")
KINDS = ("miss rates", "other counts", "time", "collector")
# An exact run's warm-up and length, in those of the longest automatic run of the experiment.
WARM_UPS, LENGTHS = 2, 8
# Where operations are light, the warm-up is at least this: an exact run has no other way to fill the L3.
LIGHT, LONG_WARM_UP = 65536, 2_000_000


def predict(heapline: str, manifest: pathlib.Path, out: pathlib.Path, *flags: str) -> float:
    """Gives the CPU seconds."""
    child = subprocess.Popen([heapline, "run", manifest, "--arms", "sim", "--force", "--out", out, *flags],
                             stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{heapline} failed on {manifest}")
    return float(usage.ru_utime + usage.ru_stime)


def scenarios_in(folder: pathlib.Path) -> list[Any]:
    return [own for own in json.loads((folder / "results.json").read_text())["scenarios"] if "sim" in own]


def errors(automatic: Any, exact: Any) -> Iterator[tuple[str, str, float, float]]:
    """Each figure's kind, name and two values."""
    for part in (None, "first_calls", "collector"):
        own, other = (each.get(part, {}) if part else each for each in (automatic, exact))
        for metric, value in other.get("predicted", {}).items():
            if metric.endswith("_ns") or metric not in own.get("predicted", {}):
                continue
            kind = ("collector" if part == "collector" else "miss rates" if metric in MISS_RATES else
                    "time" if metric in ("ns", "mispredicts") else "other counts")
            yield kind, metric, own["predicted"][metric], value


def accuracy(automatic: list[Any], exact: list[Any]) -> str:
    """For each kind of figure: how many are within 2% or 0.01, and the one that is furthest out."""
    found: dict[str, list[tuple[float, str]]] = {kind: [] for kind in KINDS}
    for own, other in zip(automatic, exact, strict=True):
        for kind, metric, value, right in errors(own, other):
            found[kind].append((abs(value - right) / max(0.01, 0.02 * right), f"{metric} {value:.3f} for {right:.3f}"))
    return "; ".join(f"{kind} {sum(off <= 1 for off, _ in figures)}/{len(figures)}" +
                     (f" ({max(figures)[1]})" if max(figures)[0] > 1 else "")
                     for kind, figures in found.items() if figures)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("heapline")
    parser.add_argument("folder", type=pathlib.Path)
    parser.add_argument("--against", help="another build, whose CPU time is taken too")
    parser.add_argument("--keep", type=pathlib.Path, help="where to keep the exact runs, and look for them")
    parser.add_argument("--no-exact", action="store_true")
    parser.add_argument("--only", nargs="+")
    given = parser.parse_args()
    ours = theirs = 0.0
    with tempfile.TemporaryDirectory() as name:
        scratch = pathlib.Path(name)
        for manifest in sorted(given.folder.glob("*.toml")):
            if manifest.stem == "heap-dump" or (given.only and manifest.stem not in given.only):
                continue
            seconds = predict(given.heapline, manifest, scratch / "own")
            ours += seconds
            automatic = scenarios_in(scratch / "own")
            line = f"{manifest.stem:25} {seconds:5.1f} s, {sum(not own['sim']['steady'] for own in automatic)} unsteady"
            if given.against:
                other = predict(given.against, manifest, scratch / "other")
                theirs += other
                line += f", {other / seconds:.1f} times as fast as {other:.1f} s"
            if not given.no_exact:
                exact = (given.keep or scratch) / manifest.stem
                if not (exact / "results.json").exists():
                    warmup, length = (max(own["sim"][key] for own in automatic) for key in ("warmup", "operations"))
                    warmup = max(WARM_UPS * warmup, LONG_WARM_UP if length == LIGHT else 0)
                    predict(given.heapline, manifest, exact, "--set", f"warmup={warmup}",
                            "--set", f"operations={LENGTHS * length}")
                line += "; " + accuracy(automatic, scenarios_in(exact))
            print(line, flush=True)
    print(f"in all {ours:.1f} s" + (f", {theirs / ours:.1f} times as fast as {theirs:.1f} s" if theirs else ""))


if __name__ == "__main__":
    main()
