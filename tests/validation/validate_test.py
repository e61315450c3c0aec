"""validate and calibrate, as far as they need no quiet machine: validate_test.py HEAPLINE PLAIN.toml"""

import json
import os
import pathlib
import subprocess
import sys
import tempfile
import unittest

HEAPLINE, PLAIN = map(os.path.abspath, sys.argv[1:3])


class Commands(unittest.TestCase):
    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))

    def heapline(self, *arguments, status=0):
        done = subprocess.run([HEAPLINE, *arguments], cwd=self.folder, text=True, capture_output=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def simulated_run(self, kernel):
        (self.folder / "m.toml").write_text(
            f'kernel = "{kernel}"\nseed = 7\nwarmup = 50000\noperations = 50000\n[sweep]\nbytes = ["384KiB", "1MiB", "2MiB"]\n')
        return json.loads(self.heapline("run", "m.toml", "--arms", "sim", "--machine", PLAIN, "--format", "json",
                                        "--out", kernel).stdout)

    def store_stand_in_measurements(self):
        """Two kernels in one result, as a validation has, whose readings are the plain model's."""
        results = self.simulated_run("random-read")
        results["scenarios"] += self.simulated_run("pointer-chase")["scenarios"]
        results["provenance"]["measured_on"] = results["machine"]
        for scenario in results["scenarios"]:
            value = scenario["predicted"]["l2_misses"]
            scenario["measured"] = {"l2_misses": {"value": value, "low": value, "high": value, "source": "stand-in"}}
        (self.folder / "stored.json").write_text(json.dumps(results))

    def test_the_right_model_passes_and_half_the_l2_fails(self):
        self.store_stand_in_measurements()
        self.assertIn("meets every target", self.heapline("validate", "--against", "stored.json", "--machine", PLAIN).stdout)
        (self.folder / "half.toml").write_text(f'base = "{PLAIN}"\nl2 = {{ size = "256KiB" }}\n')
        card = json.loads(self.heapline("validate", "--against", "stored.json", "--machine", "half.toml",
                                        "--format", "json", status=1).stdout)
        self.assertEqual([(row["metric"], row["target"]) for row in card["metrics"]], [("l2_misses", "missed")])
        # Twice the memory of the true L2 misses it 1/2 of the time, and 3/4 with half the L2.
        cell = next(cell for cell in card["cells"]["l2_misses"] if cell["scenario"] == "random-read bytes=1048576")
        self.assertAlmostEqual(cell["predicted"] / cell["measured"], 1.5, delta=0.05)

    def test_a_stored_run_is_predicted_with_its_own_seed_and_length(self):
        self.store_stand_in_measurements()
        card = json.loads(self.heapline("validate", "--against", "stored.json", "--machine", PLAIN, "--format", "json").stdout)
        self.assertEqual(card["metrics"][0]["worst_error"], 0)

    def test_a_kernel_that_is_not_loaded_is_refused(self):
        self.store_stand_in_measurements()
        stored = self.folder / "stored.json"
        stored.write_text(stored.read_text().replace('"pointer-chase"', '"mine"'))
        self.assertIn("--plugin", self.heapline("validate", "--against", "stored.json", status=2).stderr)

    def test_a_stored_value_that_cannot_be_is_refused(self):
        self.store_stand_in_measurements()
        stored = self.folder / "stored.json"
        stored.write_text(stored.read_text().replace('"threads": 1', '"threads": "x"'))
        self.assertIn("threads can't be x", self.heapline("validate", "--against", "stored.json", status=2).stderr)

    def test_runs_of_different_lengths_are_not_merged(self):
        self.simulated_run("random-read")
        self.heapline("run", "m.toml", "--arms", "sim", "--machine", PLAIN, "--set", "warmup=0", "--out", "cold")
        self.assertIn("another warmup", self.heapline("report", "random-read", "cold", status=2).stderr)

    def test_report_shows_each_kernel_of_a_validation(self):
        self.store_stand_in_measurements()
        table = self.heapline("report", "stored.json", "--html", "page.html").stdout
        self.assertIn("\nrandom-read bytes=2MiB ", table)
        self.assertIn("\npointer-chase bytes=2MiB ", table)

    def test_a_run_without_measurements_is_refused(self):
        self.simulated_run("random-read")
        self.assertIn("holds no measurements", self.heapline("validate", "--against", "random-read", status=2).stderr)

    def test_calibrate_refuses_at_once_to_overwrite_or_to_write_nowhere(self):
        (self.folder / "mine.toml").write_text("mine")
        self.assertIn("--force", self.heapline("calibrate", "--out", "mine.toml", status=2).stderr)
        self.assertEqual((self.folder / "mine.toml").read_text(), "mine")
        self.assertIn("can't be written", self.heapline("calibrate", "--out", "no/such.toml", status=2).stderr)


unittest.main(argv=sys.argv[:1])
