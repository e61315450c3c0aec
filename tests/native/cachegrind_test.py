"""Cachegrind, watching the generated code, counts what the simulator counts."""

import json
import pathlib
import subprocess
import sys
import tempfile
import unittest

from memory_cap import ASAN_KIB

HEAPLINE, RUNNER, MACHINE = sys.argv[1:4]
WARMUP, OPERATIONS = 20_000, 20_000


def watched(folder, operations, kernel, settings):
    """Cachegrind's totals. Its optimiser is off, or it would drop a load whose value is unused."""
    report = folder / "cachegrind.out"
    subprocess.run(
        ["valgrind", "-q", "--tool=cachegrind", "--cache-sim=yes", "--vex-iropt-level=0", "--vex-guest-chase=no",
         "--I1=32768,8,64", "--D1=32768,8,64", "--LL=524288,8,64", f"--cachegrind-out-file={report}",
         RUNNER, str(operations), kernel, *(f"{key}={value}" for key, value in settings.items())],
        check=True, capture_output=True)
    lines = dict(line.split(": ", 1) for line in report.read_text().splitlines()
                 if line.startswith(("events:", "summary:")))
    return dict(zip(lines["events"].split(), map(int, lines["summary"].split())))


def both_counts(kernel, settings, warmup, operations):
    """The simulated scenario, and what Cachegrind sees in the same operations."""
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        # Two runs that differ only in their length: set-up cancels out.
        short = watched(folder, warmup, kernel, settings)
        long = watched(folder, warmup + operations, kernel, settings)
        manifest = folder / "manifest.toml"
        manifest.write_text(
            f'kernel = "{kernel}"\nwarmup = {warmup}\noperations = {operations}\n[sweep]\n'
            + "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items()))
        output = subprocess.run(
            [HEAPLINE, "run", manifest, "--arms", "sim", "--machine", MACHINE, "--format", "json",
             "--out", folder / "out"], check=True, capture_output=True).stdout
    return json.loads(output)["scenarios"][0], {event: long[event] - short[event] for event in long}


class CachegrindAgrees(unittest.TestCase):
    def compare(self, kernel, **settings):
        scenario, seen = both_counts(kernel, settings, WARMUP, OPERATIONS)
        predicted = scenario["predicted"]
        seen["D1m"] = seen["D1mr"] + seen["D1mw"]
        for metric, event in [("instructions", "Ir"), ("loads", "Dr"), ("stores", "Dw"), ("l1d_misses", "D1m")]:
            # Leaving the loop evicts a few lines, and other ones at another point of the stream.
            self.assertAlmostEqual(predicted[metric] * OPERATIONS, seen[event],
                                   delta=16 if metric == "l1d_misses" else 0.5, msg=metric)

    def test_random_read(self):
        self.compare("random-read", bytes=100_000)

    def test_pointer_chase(self):
        self.compare("pointer-chase", bytes=100_000, barrier="zgc-generational", layout="wide")

    def test_read_cache_pressure(self):
        for barrier in ["none", "brooks"]:
            self.compare("read-cache-pressure", size=64, index_bits="high", barrier=barrier)

    def test_tree_descent(self):
        self.compare("tree-fragger", live_mb=1, action="read", barrier="shenandoah-lrb")

    def test_stores(self):
        self.compare("cross-region-stores", heap_mb=20, barrier="card-conditional")

    def test_instruction_fetch(self):
        # G1's young cycle touches no code, so calls follow calls. The smallest set half fits.
        for methods, fields in [(5000, 0), (5000, 8), (120, 2)]:
            scenario, seen = both_counts(
                "nmethod-patching", {"methods": methods, "fields": fields, "barrier": "g1"}, 2, 4)
            predicted = scenario["first_calls"]["predicted"]
            print(f"{methods} methods, {fields} fields: {4 * predicted['l1i_misses']} against {seen['I1mr']}")
            self.assertAlmostEqual(4 * predicted["l1i_misses"] / seen["I1mr"], 1, delta=0.02)
            self.assertEqual(4 * predicted["instructions"], seen["Ir"])


if __name__ == "__main__":
    if ASAN_KIB:
        print("skipped: Valgrind can't run a program that is built with ASan")
        sys.exit(77)
    unittest.main(argv=sys.argv[:1])
