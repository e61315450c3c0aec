"""heapline explain, held against direct simulation and against streams whose answer is known."""

import csv
import io
import json
import pathlib
import platform
import subprocess
import sys
import tempfile
import unittest

HEAPLINE, PLAIN = (str(pathlib.Path(each).resolve()) for each in sys.argv[1:3])
CLASSES = "cold", "capacity", "conflict", "coherence"
SMALL = """
l1d = { size = "4KiB", ways = 2 }
l1i = { size = "4KiB", ways = 2 }
l2 = { size = "16KiB", ways = 4 }
l3 = { size = "96KiB", ways = 4 }
dtlb = { entries = 8, ways = 4 }
stlb = { entries = 32, ways = 4 }
itlb = { entries = 8, ways = 4 }
"""


def manifest(kernel, warmup=2000, operations=5000, **sweep):
    lengths = "" if warmup is None else f"warmup = {warmup}\noperations = {operations}\n"
    return f'kernel = "{kernel}"\n{lengths}[sweep]\n' + "".join(f"{key} = {json.dumps(value)}\n" for key, value in sweep.items())


VARIED = [
    manifest("random-read", bytes=200_000),
    manifest("read-cache-pressure", size=32, index_bits="high", barrier=["brooks", "zgc"], phase="relocating"),
    manifest("tree-fragger", operations=40_000, live_mb=1, heap_mb=8, threads=[1, 3], barrier="g1"),
    manifest("code-heap-churn", 100, 200, cold_methods=200),
    manifest("nmethod-patching", 2, 2, methods=[2, 60], fields=2, barrier="zgc-generational", invalidation="per-site"),
]


def parts_of(scenario):
    explanation = scenario["explanation"]
    return [(scenario, explanation)] + [(scenario[part], explanation[part]) for part in ("first_calls", "collector") if part in scenario]


class Explain(unittest.TestCase):
    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))

    def output(self, text, *flags, command="explain", machine=SMALL, arms="sim", status=0):
        (self.folder / "manifest.toml").write_text(text)
        if machine not in (PLAIN, "host", "zen3"):
            (self.folder / "machine.toml").write_text(machine)
            machine = "machine.toml"
        done = subprocess.run([HEAPLINE, command, "manifest.toml", "--machine", machine, "--arms", arms, *flags],
                              cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout

    def scenarios(self, text, *flags, **options):
        return json.loads(self.output(text, "--format", "json", *flags, **options))["scenarios"]

    def explanation(self, text, **options):
        return self.scenarios(text, **options)[-1]["explanation"]

    def test_the_prediction_is_that_of_run(self):
        for text in VARIED:
            self.assertEqual(*([each["predicted"] for each in self.scenarios(text, command=command)] for command in ("explain", "run")))

    def test_the_classes_add_up_to_the_misses(self):
        seen = set()
        scenarios = [each for text in VARIED for machine in (SMALL, "zen3") for each in self.scenarios(text, machine=machine)]
        for figures, causes in (part for scenario in scenarios for part in parts_of(scenario)):
            for level, misses in causes["miss_classes"].items():
                metric = f"{level}_misses"
                self.assertAlmostEqual(sum(misses[name] for name in CLASSES), figures["predicted"][metric])
                by_site = {site["name"]: sum(site[name] for name in CLASSES) for site in misses["sites"]}
                for site in figures["sites"]:
                    self.assertAlmostEqual(by_site.get(site["name"], 0), site["predicted"][metric])
                seen |= {(level, name) for name in CLASSES if misses[name] > 0}
        self.assertLessEqual({(level, name) for level in ("l1d", "l1i", "l2") for name in CLASSES}, seen)

    def test_the_curves_equal_fully_associative_caches(self):
        for text in VARIED:
            explained = self.scenarios(text)
            for size in 1024, 6144, 65536:
                machine = "".join(f"{level} = {{ size = {size}, ways = {size // 64} }}\n" for level in ("l1d", "l1i"))
                for scenario, direct in zip(explained, self.scenarios(text, machine=machine), strict=True):
                    for (_, causes), (figures, own) in zip(parts_of(scenario), parts_of(direct), strict=True):
                        for curve, level in ("miss_ratio_curve", "l1d"), ("code_miss_ratio_curve", "l1i"):
                            for point in (each for each in causes.get(curve, []) if each["size"] == size):
                                self.assertEqual(point["misses"], figures["predicted"][f"{level}_misses"], text)
                                self.assertEqual(own["miss_classes"][level]["conflict"], 0)
                self.assertIn(size, [point["size"] for point in parts_of(explained[0])[-1][1]["miss_ratio_curve"]])

    def test_the_curve_marks_the_machine(self):
        curve = self.explanation(VARIED[0])["miss_ratio_curve"]
        self.assertEqual({point["level"]: point["size"] for point in curve if "level" in point}, {"l1d": 4096, "l2": 16384, "l3": 98304})

    def test_cold_misses_are_the_lines_touched(self):
        scenario, = self.scenarios(manifest("random-read", warmup=0, bytes=200_000))
        for misses in scenario["explanation"]["miss_classes"].values():
            self.assertAlmostEqual(misses["cold"] * 5000, scenario["footprint"]["lines"])

    def test_a_ring_that_outgrows_the_cache_misses_for_capacity(self):
        explanation = self.explanation(manifest("pointer-chase", bytes=32768, alignment=64))
        self.assertEqual(explanation["miss_classes"]["l1d"]["capacity"], 1)
        self.assertEqual(explanation["line_use"]["bytes_used"], 4)
        self.assertIn("the cache has 4 KiB, and it would take 32 KiB", " ".join(explanation["sentences"]))

    def test_a_ring_that_fits_but_shares_few_sets_misses_for_conflict(self):
        explanation = self.explanation(manifest("pointer-chase", bytes=2048, alignment=256))
        self.assertEqual(explanation["miss_classes"]["l1d"]["conflict"], 1)
        self.assertIn("100% of the L1 misses are conflict misses", " ".join(explanation["sentences"]))

    def test_lines_that_stay_are_used_whole(self):
        use = self.explanation(manifest("random-read", warmup=0, bytes=1024))["line_use"]
        self.assertEqual((use["bytes_used"], use["by_eighths"][-1], use["lines_fetched"]), (64, 1, 16 / 5000))

    def test_false_sharing_is_named(self):
        text = manifest("tree-fragger", 20_000, 20_000, live_mb=1, threads=2, barrier=["none", "card"])
        _, card = self.scenarios(text, machine=PLAIN)
        self.assertEqual(card["explanation"]["miss_classes"]["l1d"]["coherence"], card["predicted"]["coherence_misses"])
        self.assertRegex(card["explanation"]["sentences"][0], '"card" accesses, which none does not make, .* false-sharing')

    def test_the_first_sentence_follows_the_layout(self):
        text = manifest("read-cache-pressure", size=128, index_bits="high", alignment=[8, 32], barrier=["none", "brooks"])
        _, packed, _, aligned = self.scenarios(text, machine=PLAIN)
        self.assertEqual(packed["explanation"]["sentences"][0],
                         f"The model gives brooks {packed['minus_baseline']['predicted']['l1d_misses']:.2f} more L1 misses an operation "
                         'than none: in one object of four the "forwarding" word lies on another line than the "length".')
        self.assertRegex(aligned["explanation"]["sentences"][0], 'the site "element" goes from .*, as the objects go from 8.57 MiB to 9.07 MiB')

    def test_the_listing_adds_up(self):
        for scenario in (each for text in VARIED for each in self.scenarios(text)):
            figures, listing = scenario.get("first_calls", scenario), scenario["explanation"]["listing"]
            for metric in {"loads", "stores", "l1d_misses", "l3_misses", "page_walks", "l1i_misses"} & set(figures["predicted"]):
                self.assertAlmostEqual(sum(line.get("predicted", {}).get(metric, 0) for line in listing), figures["predicted"][metric])
            for line in listing:
                if "site" in line and line["body"] != "runtime":
                    self.assertIn("ptr [", line["text"])

    def test_the_listing_has_the_instructions_that_are_counted(self):
        scenario, = self.scenarios(VARIED[0])
        listing = scenario["explanation"]["listing"]
        self.assertEqual(len(listing), scenario["predicted"]["instructions"])
        self.assertEqual(listing[-1]["text"], f"jnz {listing[0]['offset']:04x}")

    def test_it_says_the_same_every_time(self):
        for text in VARIED[1:]:
            self.assertEqual(self.output(text), self.output(text))

    def test_every_kernel_is_explained(self):
        listed = json.loads(subprocess.check_output([HEAPLINE, "list", "--format", "json"]))
        for kernel in {each["name"] for each in listed["kernels"]} - {"heap-dump"}:
            table = self.output(manifest(kernel, 1, 2))
            self.assertRegex(table, r"(?s)^For .*\n== \S+\n\n- .*Misses by site.*Misses by class.*Miss-ratio curve.*x86 listing", kernel)
            self.assertNotRegex(table, r"\b(nan|inf)\b")

    def test_the_benchmark_is_checked(self):
        for bits, flagged in ("low", True), ("high", False):
            table = self.output(manifest("read-cache-pressure", warmup=None, size=128, index_bits=bits), machine=PLAIN)
            self.assertEqual("Check the benchmark" in table, flagged)

    def test_csv_has_the_figures_of_json(self):
        explanation = self.explanation(VARIED[0])
        rows = list(csv.DictReader(io.StringIO(self.output(VARIED[0], "--format", "csv"))))
        self.assertEqual([row["text"] for row in rows if row["section"] == "sentence"], explanation["sentences"])
        self.assertEqual([(int(row["cache_bytes"]), float(row["misses"])) for row in rows if row["section"] == "miss_ratio_curve"],
                         [(point["size"], point["misses"]) for point in explanation["miss_ratio_curve"]])

    def test_it_stores_only_when_asked(self):
        self.output(VARIED[0])
        self.assertFalse((self.folder / "runs").exists())
        printed = self.scenarios(VARIED[0], "--out", "kept")
        self.assertEqual(json.loads((self.folder / "kept/results.json").read_text())["scenarios"], printed)

    def test_jobs_and_shards_change_no_scenario(self):
        whole = self.scenarios(VARIED[1], "--jobs", "1")
        self.assertEqual(self.scenarios(VARIED[1], "--jobs", "2"), whole)
        shards = [each for shard in ("1/3", "2/3", "3/3") for each in self.scenarios(VARIED[1], "--shard", shard)]
        self.assertCountEqual(*([each["explanation"]["listing"] for each in some] for some in (shards, whole)))

    def test_an_expectation_that_fails_sets_the_status(self):
        self.output(VARIED[0] + '[[expect]]\nmetric = "loads"\nbetween = [5, 6]\n', status=1)

    @unittest.skipUnless(platform.machine() == "x86_64", "the native arm needs x86-64")
    def test_instructions_of_one_site_are_measured_apart(self):
        explanation = self.explanation(manifest("read-cache-pressure", size=16), machine="host", arms="sim,native")
        if reason := explanation.get("listing_not_measured"):
            self.assertRegex(reason, "self-check failed|the probe needs|CPUID")
            self.skipTest(reason)
        self.assertEqual([line["site"] for line in explanation["listing"] if "measured" in line], ["length", "element"] * 3)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[3:])
