"""The program, as users run it."""

import csv
import io
import json
import os
import pathlib
import platform
import subprocess
import sys
import tempfile
import unittest

from memory_cap import cap_of

HEAPLINE, MACHINE = map(os.path.abspath, sys.argv[1:3])

MANIFEST = """\
kernel = "read-cache-pressure"
operations = 20000

[sweep]
size = [16, 128]
barrier = ["none", "brooks"]
"""
EXPECTATION = """
[[expect]]
where = { size = 128, barrier = "brooks" }
metric = "loads"
minus_baseline = true
between = [3, 3]
"""
native = unittest.skipUnless(platform.machine() == "x86_64", "the native arm runs only on x86-64")


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))

    def heapline(self, *arguments, status=0, **options):
        done = subprocess.run([HEAPLINE, *arguments], cwd=self.folder, text=True, capture_output=True, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def json_of(self, *arguments):
        return json.loads(self.heapline(*arguments, "--format", "json").stdout)

    def run_manifest(self, text, *arguments, arms="sim", format="json", **options):
        (self.folder / "m.toml").write_bytes(text.encode())
        return self.heapline("run", "m.toml", "--arms", arms, "--machine", MACHINE, "--format", format,
                             *arguments, **options)

    def scenarios(self, text, *arguments, **options):
        return json.loads(self.run_manifest(text, *arguments, **options).stdout)["scenarios"]

    def assert_refused(self, text, *parts, arguments=(), **options):
        done = self.run_manifest(text, *arguments, status=2, **options)
        for part in parts:
            self.assertIn(part, done.stderr)
        self.assertEqual(done.stdout, "")
        self.assertFalse((self.folder / "runs").exists())


class Sweeps(Case):
    def test_scenarios_are_the_product_in_the_files_order(self):
        self.assertEqual([(s["params"]["size"], s["params"]["barrier"]) for s in self.scenarios(MANIFEST)],
                         [(16, "none"), (16, "brooks"), (128, "none"), (128, "brooks")])

    def test_set_replaces_values_and_the_first_barrier_is_the_baseline(self):
        scenarios = self.scenarios(MANIFEST, "--set", "size=4", "--set", "barrier=brooks, none", "--set", "operations=7")
        self.assertEqual(len(scenarios), 2)
        self.assertEqual(scenarios[1]["minus_baseline"]["predicted"]["loads"], -3)
        self.assertEqual(scenarios[1]["sim"]["operations"], 7)

    def test_a_manifest_reads_the_same_however_it_was_saved(self):
        clean = self.scenarios(MANIFEST)
        for text in ["\ufeff" + MANIFEST.replace("\n", "\r\n\r\n"), MANIFEST.upper(), MANIFEST.replace("128", '"128"')]:
            self.assertEqual(self.scenarios(text), clean)

    def test_zgc_widens_the_whole_sweep_and_says_so(self):
        done = self.run_manifest(MANIFEST, "--set", "barrier=none,zgc")
        self.assertIn("takes layout wide-refs", done.stderr)
        self.assertEqual({s["params"]["layout"] for s in json.loads(done.stdout)["scenarios"]}, {"wide-refs"})

    def test_what_cannot_exist_is_left_out_or_refused_alone(self):
        self.assert_refused(MANIFEST.replace('"none", "brooks"', '"zgc"') + 'layout = "compact"', "m.toml:7", "wide-refs")
        self.assert_refused(MANIFEST, "g1 has no concurrent relocating phase",
                            arguments=["--set", "barrier=g1", "--set", "phase=relocating"])
        done = self.run_manifest(MANIFEST, "--set", "barrier=none,card", "--set", "phase=idle,marking")
        self.assertIn("left out 2 scenarios: card has no concurrent marking phase", done.stderr)
        self.assertEqual(len(json.loads(done.stdout)["scenarios"]), 6)

    def test_a_heap_that_will_not_fit_is_skipped_or_refused_alone(self):
        cap = cap_of(1024)
        self.assert_refused(MANIFEST.replace("16, 128", "1024"), "m.toml:5", "of memory", preexec_fn=cap)
        scenarios = self.scenarios(MANIFEST.replace("128", "1024"), preexec_fn=cap)
        self.assertEqual([s["status"] for s in scenarios], ["done", "done", "skipped", "skipped"])
        self.assertIn("of memory", scenarios[2]["skips"][0])
        self.assertEqual(scenarios[2]["predicted"], {})

    def test_what_cannot_exist_is_not_blamed_on_memory(self):
        cap = cap_of(1024)
        self.assert_refused(MANIFEST + 'layout = "compact"', "can't have the compact layout", preexec_fn=cap,
                            arguments=["--set", "size=1024", "--set", "barrier=zgc"])

    def test_a_baseline_that_is_left_out_is_noted(self):
        done = self.run_manifest(MANIFEST, "--set", "barrier=card,g1", "--set", "phase=idle,marking")
        self.assertIn("no differences for 2 scenarios, since the baseline, card, is left out", done.stderr)
        self.assertNotIn("no differences", self.run_manifest(MANIFEST).stderr)

    def test_the_first_layout_is_the_baseline_where_the_barrier_is_not_swept(self):
        layouts = ["--set", "size=128", "--set", "layout=compressed,wide-refs"]
        alone = [*layouts, "--set", "barrier=brooks"]
        narrow, wide = self.scenarios(MANIFEST + EXPECTATION, *alone)
        self.assertEqual(wide["minus_baseline"]["predicted"]["l1d_misses"],
                         wide["predicted"]["l1d_misses"] - narrow["predicted"]["l1d_misses"])
        self.assertNotIn("expectations", wide, "it was written about barriers")
        self.assertIn("What each layout costs, against compressed", self.run_manifest(MANIFEST, *alone, format="table").stdout)
        self.assertEqual([s.get("minus_baseline", {}).get("baseline") for s in self.scenarios(MANIFEST, *layouts)],
                         [None, None, 0, 1])


class BadInput(Case):
    def test_a_misspelling_gets_its_line_and_the_nearest_word(self):
        for right, wrong, line in [("read-cache-pressure", "read-cache-presure", 1), ("operations", "operatoins", 2),
                                   ("sweep", "sweeep", 4), ("size", "szie", 5), ("brooks", "broks", 6),
                                   ("loads", "lodas", 10), ("between", "betwen", 12)]:
            self.assert_refused((MANIFEST + EXPECTATION).replace(right, wrong, 1), f"m.toml:{line}:",
                                f'did you mean "{right}"')

    def test_wrong_values_say_what_is_allowed(self):
        for wrong in ["100", "0", "16384"]:
            self.assert_refused(MANIFEST.replace("128", wrong), "m.toml:5", "a power of two from 1 to 8192")
        for wrong in ["-4", "1.5", "true", "[2]"]:
            self.assert_refused(MANIFEST.replace("128", wrong), "m.toml:5", "whole number")
        self.assert_refused(MANIFEST.replace("16, 128", ""), "m.toml:5", "empty list")
        self.assert_refused(MANIFEST + "heap_mb = 2\n", "m.toml:7", "at least 9", arguments=["--set", "size=128"])
        self.assert_refused(MANIFEST + EXPECTATION.replace("3, 3", "0,4, 0,7"), "m.toml:12", "decimal points")

    def test_a_key_in_the_wrong_place_is_told_where_to_go(self):
        self.assert_refused("size = 4\n" + MANIFEST, "m.toml:1", "under [sweep]")
        self.assert_refused(MANIFEST + "seed = 4\n", "m.toml:7", "above [sweep]")
        self.assert_refused("", "kernel is missing")

    def test_flags_are_checked_too(self):
        self.assert_refused(MANIFEST, 'did you mean "probe"', arguments=["--counters", "prob"])
        self.assert_refused(MANIFEST, 'did you mean "size"', arguments=["--set", "sise=4"])
        self.assert_refused(MANIFEST, "--out: the folder's name is empty", arguments=["--out", ""])
        self.assertIn("--counters has no effect", self.run_manifest(MANIFEST, "--counters", "perf", "--out", "o").stderr)
        self.assertIn('did you mean "doctor"', self.heapline("docter", status=2).stderr)
        self.heapline(status=2)

    def test_a_huge_sweep_is_refused(self):
        many = list(range(16, 1016))
        self.assert_refused(MANIFEST + f"period = {many}\nheap_mb = {many}\n", "more than 100000 scenarios")


class Expectations(Case):
    def test_each_scenario_is_a_line_of_tap(self):
        lines = self.run_manifest(MANIFEST + EXPECTATION, format="tap").stdout.splitlines()
        self.assertEqual([line for line in lines if not line.startswith("#")],
                         ["1..4", "ok 1 - size=16 barrier=none", "ok 2 - size=16 barrier=brooks",
                          "ok 3 - size=128 barrier=none", "ok 4 - size=128 barrier=brooks"])

    def test_one_that_fails_sets_the_exit_status(self):
        done = self.run_manifest(MANIFEST + EXPECTATION.replace("3, 3", "1, 2"), format="tap", status=1)
        self.assertIn("not ok 4", done.stdout)
        self.assertIn("m.toml:8: predicted loads minus the baseline's is 3, outside [1, 2]", done.stderr)

    def test_one_on_a_figure_that_the_arm_lacks_fails(self):
        done = self.run_manifest(MANIFEST + EXPECTATION.replace("loads", "ns"), status=1)
        self.assertIn("has no speeds", done.stderr)

    def test_one_that_matches_nothing_is_an_error_unless_set_is_the_cause(self):
        self.assert_refused(MANIFEST + EXPECTATION.replace("128", "64"), "m.toml:8", "matches no scenario")
        self.assertIn("not checked", self.run_manifest(MANIFEST + EXPECTATION, "--set", "size=4").stderr)

    def test_one_for_an_arm_that_did_not_run_is_skipped(self):
        scenario = self.scenarios(MANIFEST + EXPECTATION + 'of = "measured"')[3]
        self.assertEqual(scenario["expectations"][0]["outcome"], "skipped")


class Results(Case):
    def test_what_is_printed_is_what_is_stored_and_stays(self):
        printed = self.run_manifest(MANIFEST, "--out", "out").stdout
        stored = self.folder / "out/results.json"
        self.assertEqual(stored.read_text(), printed)
        self.assertEqual(json.loads(printed)["provenance"]["manifest"]["text"], MANIFEST)
        self.assert_refused(MANIFEST, "--force", arguments=["--out", "out", "--set", "size=1"])
        self.assertEqual(stored.read_text(), printed)
        self.run_manifest(MANIFEST, "--out", "out", "--set", "size=1", "--force")
        self.assertNotEqual(stored.read_text(), printed)

    def test_each_run_gets_a_folder_of_its_own_by_default(self):
        for _ in range(2):
            self.run_manifest(MANIFEST)
        self.assertEqual(len(list(self.folder.glob("runs/m-*/results.json"))), 2)

    def test_csv_has_the_figures_of_the_json(self):
        rows = csv.DictReader(io.StringIO(self.run_manifest(MANIFEST, format="csv").stdout))
        self.assertEqual([(int(row["size"]), float(row["predicted.l1d_misses"])) for row in rows],
                         [(s["params"]["size"], s["predicted"]["l1d_misses"]) for s in self.scenarios(MANIFEST)])

    def test_the_table_starts_with_the_barriers_cost(self):
        self.assertRegex(self.run_manifest(MANIFEST, format="table").stdout, r"against none\n.*\n +16 +brooks +\+3\.00")


class NativeArm(Case):
    @native
    def test_every_metric_is_measured_with_its_source_or_absent_with_its_reason(self):
        (scenario,) = self.scenarios(MANIFEST, "--set", "size=16", "--set", "barrier=brooks", "--counters", "probe",
                                     arms="sim,native")
        self.assertEqual(scenario["sim"]["checksum"], scenario["native"]["checksum"])
        self.assertEqual(scenario["measured"]["ns"]["source"], "clock")
        for metric in ["l1d_misses", "l2_misses", "l3_misses", "dtlb_misses", "page_walks"]:
            self.assertNotEqual(metric in scenario["measured"], metric in scenario["absent"]["measured"])
            if figure := scenario["measured"].get(metric):
                self.assertEqual(figure["source"], "probe")
                self.assertTrue(figure["low"] <= figure["value"] <= figure["high"])
                self.assertIn(scenario["verdict"][metric], ["agrees", "differs", "inconclusive"])

    @native
    def test_a_named_source_that_cannot_work_is_an_error_with_doctors_remedy(self):
        broken = [c for c in self.json_of("doctor")["checks"] if c["check"] in ("perf", "pcm") and not c["works"]]
        if not broken:
            self.skipTest("both sources work here")
        for check in broken:
            done = self.run_manifest(MANIFEST, "--counters", check["check"], arms="sim,native", status=77)
            self.assertIn(check["remedy"], done.stderr)

    @native
    def test_both_arms_report_the_float_that_a_stub_loses(self):
        text = 'kernel = "cross-region-stores"\n[sweep]\nbarrier = "g1"\nheap_mb = 40\nsave = "integer-only"'
        (scenario,) = self.scenarios(text, arms="sim,native", status=1)
        self.assertEqual([failure.split(":")[0] for failure in scenario["failures"]], ["sim arm", "native arm"])

    def test_more_threads_than_cpus_can_only_be_simulated(self):
        def one_cpu():
            os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

        self.run_manifest(MANIFEST + "threads = 2", arms="native", status=77, preexec_fn=one_cpu)
        scenario = self.scenarios(MANIFEST + "threads = 2", arms="sim,native", preexec_fn=one_cpu)[0]
        self.assertEqual((scenario["predicted"]["loads"], scenario["measured"]), (6, {}))


class OtherCommands(Case):
    def test_machine(self):
        self.assertEqual(self.json_of("machine", MACHINE)["l2"]["size"], 512 << 10)
        self.assertRegex(self.heapline("machine", MACHINE).stdout, r"l2 +512 KiB +8 +1024 .*plain\.toml:4")

    def test_layout(self):
        mixed = self.json_of("layout", "b:byte, l:long, i:int, r:ref", "--layout", "compact")
        self.assertEqual((mixed["size"], mixed["fields"]), (32, {"l": 8, "i": 16, "b": 20, "r": 24}))
        array = self.json_of("layout", "ref[16]", "--barrier", "brooks", "--alignment", "16")
        self.assertEqual((array["size"], array["array_base"]), (96, 16))
        self.assertEqual(self.json_of("layout", "ref[1]", "--barrier", "zgc")["layout"], "wide-refs")
        for wrong in [["a:lnog"], ["a:int,a:int"], ["ref[-1]"], ["a"], ["a:int", "--alignment", "12"],
                      ["a:int", "--barrier", "zgc", "--layout", "compact"]]:
            self.heapline("layout", *wrong, status=2)

    def test_list(self):
        catalogue = self.json_of("list")
        self.assertEqual((len(catalogue["barriers"]), len(catalogue["layouts"])), (10, 5))
        self.assertIn("index_bits", self.heapline("list").stdout)
        self.assertIn("live_mb", self.heapline("list", "--format", "csv").stdout)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
