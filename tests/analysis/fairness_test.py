"""Comparisons that once misled under the default settings, and what they must say."""

import os
import pathlib
import platform
import subprocess
import sys
import unittest

from command_case import HEAPLINE, CommandCase

PLAIN = str(pathlib.Path(sys.argv[2]).resolve() / "experiments/machines/plain.toml")
SHORT = "warmup = 100000\noperations = 100000\n"


def manifest(kernel, top="", **sweep):
    return f'kernel = "{kernel}"\n{top}[sweep]\n' + "".join(f"{key} = {value!r}\n" for key, value in sweep.items())


def apart(scenario, name):
    return next(aside for aside in scenario["apart"] if aside["name"] == name)


class Relocating(CommandCase):
    def test_what_moving_objects_gains_is_not_taken_off_the_barrier(self):
        run = self.predicted(manifest("pointer-chase", SHORT, bytes="900KiB", phase="relocating",
                                      evacuated_percent=100, barrier=["none", "shenandoah-lrb"]), machine="haswell")
        barrier = run["scenarios"][1]
        self.assertGreater(barrier["minus_baseline"]["predicted"]["ns"], 0)
        self.assertLess(apart(barrier, "moving_objects")["predicted"]["ns"], -5)
        self.assertIn("moving objects", " ".join(run["findings"]))

    def test_a_restart_leaves_no_trace(self):
        # A period touches 200 KiB or so, and each restart reads the whole heap, which is larger than the L2.
        run = self.predicted(manifest("cross-region-stores", SHORT, heap_mb=8, phase="relocating", period=20000,
                                      copy_order="address", evacuated_percent=1, barrier=["none", "brooks"]),
                             machine=PLAIN)
        self.assertLess(run["scenarios"][1]["minus_baseline"]["predicted"]["l2_load_misses"], 0.01)

    def test_the_cost_of_forwarding_has_no_steps_at_whole_regions(self):
        run = self.predicted(manifest("pointer-chase", SHORT, bytes=["900KiB", "1100KiB", "3900KiB", "4200KiB"],
                                      phase="relocating", copy_order="address", barrier=["none", "brooks"]),
                             machine=PLAIN)
        costs = [own["minus_baseline"]["predicted"]["l1d_misses"] for own in run["scenarios"][1::2]]
        self.assertLess(max(costs) - min(costs), 0.05)


class Predictions(CommandCase):
    def test_both_sides_run_equally_long_in_shards_too(self):
        text = manifest("random-read", 'baseline = { bytes = "16KiB" }\n', bytes=["16KiB", "48MiB"])
        whole = self.predicted(text, machine=PLAIN)["scenarios"]
        self.assertTrue(any(own["sim"].get("needed", own["sim"])["warmup"] < own["sim"]["warmup"] for own in whole))
        self.assertEqual(len({(own["sim"]["warmup"], own["sim"]["operations"]) for own in whole}), 1)
        for number, own in enumerate(whole, 1):
            shard = self.predicted(text, "--shard", f"{number}/2", machine=PLAIN)["scenarios"]
            self.assertEqual(shard[0]["predicted"], own["predicted"])

    def test_page_placement_gives_a_range_and_the_seed_no_longer_decides(self):
        text = manifest("pointer-chase", SHORT, bytes="384KiB", barrier=["none", "brooks"])
        changes = [self.predicted(text, "--set", f"seed={seed}")["scenarios"][1]["minus_baseline"]
                   for seed in (1, 2, 3)]
        values = [change["predicted"]["l2_misses"] for change in changes]
        self.assertLess(max(values) - min(values), 0.06)
        for change in changes:
            ends = change["predicted_range"]["l2_misses"]
            self.assertTrue(ends["low"] < min(values) and max(values) < ends["high"], (ends, values))
            self.assertNotIn("loads", change["predicted_range"])
        table = self.heapline("run", "m.toml", "--arms", "sim", "--machine", "zen3").stdout
        self.assertIn("range over page placements", table)
        self.assertNotIn("predicted_range", self.predicted(text, "--set", "bytes=16KiB")["scenarios"][1])

    def test_an_automatic_run_gives_the_range_of_its_chance_and_an_exact_one_has_none(self):
        automatic = self.predicted(manifest("random-read", bytes="64KiB"), machine=PLAIN)["scenarios"][0]
        ends = automatic["predicted_range"]["l1d_misses"]
        self.assertTrue(0.49 < ends["low"] < automatic["predicted"]["l1d_misses"] < ends["high"] < 0.51, ends)
        exact = self.predicted(manifest("random-read", SHORT, bytes="64KiB"), machine=PLAIN)["scenarios"][0]
        self.assertNotIn("predicted_range", exact)

    def test_the_progress_line_gives_the_time_left(self):
        self.write("m.toml", manifest("random-read", SHORT, bytes=["16KiB", "32KiB", "64KiB"]))
        ours, theirs = os.openpty()
        self.addCleanup(os.close, ours)
        subprocess.run([HEAPLINE, "run", "m.toml", "--arms", "sim", "--jobs", "1"], cwd=self.folder, check=True,
                       stdout=subprocess.DEVNULL, stderr=theirs)
        self.assertRegex(os.read(ours, 4096).decode(), r"\[2/3\] simulating .* s, about \d+ s left")
        os.close(theirs)

    def test_explain_leads_with_a_fence_and_tells_of_the_prefetchers(self):
        self.write("m.toml", manifest("cross-region-stores", SHORT, barrier=["card", "g1"]))
        run = self.json_of("explain", "m.toml", "--arms", "sim", "--machine", "zen3")
        sentences = run["scenarios"][1]["explanation"]["sentences"]
        self.assertRegex(sentences[0], "more time.* more fences")
        self.assertIn("no prefetcher", " ".join(sentences))


class Baselines(CommandCase):
    CUBE = dict(size=64, index_bits="high", barrier=["g1", "zgc"])

    def test_wide_references_are_shown_beside_the_barrier_that_forces_them(self):
        g1, zgc = self.predicted(manifest("read-cache-pressure", SHORT, **self.CUBE), machine=PLAIN)["scenarios"]
        deployed = self.predicted(manifest("read-cache-pressure", SHORT, **self.CUBE), "--set", "barrier=g1",
                                  machine=PLAIN)
        misses = [own["predicted"]["l2_misses"] for own in (deployed["scenarios"][0], g1, zgc)]
        self.assertGreater(misses[1], misses[0] + 0.1)
        self.assertAlmostEqual(apart(zgc, "wide_references")["predicted"]["l2_misses"], misses[1] - misses[0])
        self.assertAlmostEqual(apart(zgc, "with_wide_references")["predicted"]["l2_misses"], misses[2] - misses[0])

    def test_any_scenario_can_be_the_baseline_and_is_added_if_the_sweep_lacks_it(self):
        top = SHORT + 'baseline = { layout = "compressed", barrier = "g1" }\n'
        run = self.predicted(manifest("read-cache-pressure", top, **self.CUBE), machine=PLAIN)
        self.assertEqual([(own["params"]["barrier"], own["params"]["layout"],
                           own.get("minus_baseline", {}).get("baseline"))
                          for own in run["scenarios"]],
                         [("g1", "compressed", None), ("g1", "wide-refs", 0), ("zgc", "wide-refs", 0)])
        self.assertIn("Against barrier=g1 layout=compressed", " ".join(run["findings"]))
        by_flag = self.predicted(manifest("read-cache-pressure", SHORT, **self.CUBE),
                                 "--baseline", " Barrier = G1, layout=compressed", machine=PLAIN)
        self.assertEqual(by_flag["scenarios"], run["scenarios"])
        by_size = self.predicted(manifest("random-read", SHORT, bytes="64KiB"), "--baseline", "bytes=16KiB",
                                 machine=PLAIN)
        self.assertAlmostEqual(by_size["scenarios"][1]["minus_baseline"]["predicted"]["l1d_misses"], 0.5, delta=0.01)

    def test_mistakes_are_refused_with_their_cause(self):
        self.write("m.toml", manifest("pointer-chase"))
        for flag, value, cause in [("--baseline", "barrier", "needs ="), ("--baseline", "barier=g1", "barrier"),
                                   ("--baseline", "barrier=g1,barrier=card", "twice"),
                                   ("--baseline", "barrier=zgc,layout=compressed", "the baseline can't exist"),
                                   ("--baseline", "heap_mb=64", "only the baseline"),
                                   ("--budget", "0", "more than 0"), ("--budget", "1,5", "not a number")]:
            self.assertIn(cause, self.heapline("run", "m.toml", flag, value, status=2).stderr)
        for value in ('"g1"', "{}", '{ barrier = ["g1", "card"] }'):
            self.write("m.toml", manifest("pointer-chase", f"baseline = {value}\n"))
            self.assertIn("m.toml:2", self.heapline("run", "m.toml", status=2).stderr)


@unittest.skipUnless(platform.machine() == "x86_64", "the native arm runs only on x86-64")
class Measuring(CommandCase):
    def measured(self, *flags):
        self.write("m.toml", manifest("pointer-chase", SHORT, bytes="16KiB", phase="relocating",
                                      barrier=["none", "zgc"]))
        self.heapline("run", "m.toml", "--budget", "0.1", *flags)

    def test_a_difference_is_the_mean_of_pairs_even_where_shards_part_the_two(self):
        for number in (1, 2):
            self.measured("--shard", f"{number}/2", "--out", f"shards/{number}")
        zgc = self.json_of("report", "shards")["scenarios"][1]
        samples = zgc["paired"]["ns"]["samples"]
        self.assertEqual(len(samples), zgc["native"]["repeats"])
        self.assertAlmostEqual(zgc["minus_baseline"]["measured"]["ns"]["value"], sum(samples) / len(samples))
        for aside in zgc["apart"]:
            self.assertIn("ns", aside["effect"])
        self.assertEqual(len(zgc["apart"]), 3)

    def test_a_second_model_does_not_double_what_was_measured(self):
        self.measured("--machine", "zen3,haswell", "--out", "two")
        run = self.json_of("report", "two")
        cells = len(run["scenarios"][1]["minus_baseline"]["effect"])
        self.assertIn(f"of the {cells} difference", " ".join(run["findings"]))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
