"""`heapline compare` on stored runs and on counter reports."""

import csv
import io
import json
import sys
import unittest

from report_case import Case

JMH = """"Benchmark","Mode","Threads","Samples","Score","Score Error (99.9%)","Unit","Param: {key}"
"a.B.c","avgt",1,5,5.000000,0.100000,"ns/op",16
"a.B.c:L1-dcache-loads","avgt",1,3,6.100000,0.100000,"#/op",16
"a.B.c","avgt",1,5,9.000000,0.100000,"ns/op",128
"a.B.c:L1-dcache-loads","avgt",1,3,12.000000,0.100000,"#/op",128
"""


def scenario(misses=2.0, measured=None, **params):
    result = {"kernel": "k", "params": {"size": 16, "barrier": "none", **params},
              "predicted": {"loads": 6.0, "stores": 0.0, "l1d_misses": misses, "l2_misses": 0.5}, "measured": {}}
    if measured:
        result["measured"]["l1d_misses"] = dict(zip(["low", "value", "high"], measured), source="probe")
    return result


def stored(*scenarios):
    return {"format": 1, "scenarios": scenarios}


class CompareCase(Case):
    def compare(self, a, b, *flags, status=0):
        return self.heapline("compare", self.file(a, "a"), self.file(b, "b"), *flags, status=status)

    def pairs(self, a, b, *flags):
        return json.loads(self.compare(a, b, "--format", "json", *flags).stdout)["pairs"]

    def verdicts(self, a, b, *flags):
        return [{metric["metric"]: metric["verdict"] for metric in pair["metrics"]} for pair in self.pairs(a, b, *flags)]

    def assert_not_compared(self, a, b, message, *flags):
        self.assertRegex(self.compare(a, b, *flags, status=2).stderr, message)


class TwoRuns(CompareCase):
    def test_real_runs_on_two_machines(self):
        self.file('kernel = "random-read"\noperations = 20000\n[sweep]\nbytes = [4096, 65536]\n', "m.toml")
        for size in [32, 128]:
            self.file(f'l1d = {{ size = "{size}KiB", ways = 8 }}\n', "machine.toml")
            self.heapline("run", "m.toml", "--arms", "sim", "--machine", "machine.toml", "--out", f"run{size}")
        self.heapline("compare", "run32", "run32/results.json", "--threshold", "0")
        done = self.heapline("compare", "run32", "run128", "--threshold", "5%", "--ignore", "machine", status=1)
        self.assertIn("FAILED bytes=65536 l1d_misses", done.stderr)
        self.assertNotIn("bytes=4096", done.stderr)
        self.assertRegex(done.stdout, r"l1d_misses +0\.(49|50)\d* +0 +-100.0% +differs")

    def test_scenarios_are_matched_by_parameters_in_any_order(self):
        pairs = self.pairs(stored(scenario(1, size=1), scenario(2, size=2)), stored(scenario(7, size=2), scenario(4, size=1)), "--metric", "l1d_misses")
        self.assertEqual([(pair["params"]["size"], pair["metrics"][0]["difference"]["value"]) for pair in pairs], [("1", 3), ("2", 5)])

    def test_the_threshold_sets_the_status(self):
        for misses, flags, status in [(2.2, [], 0), (2.2, ["--threshold", "5"], 1), (2.2, ["--threshold", "15"], 0), (1, ["--threshold", "5"], 1),
                                      (1, ["--threshold", "5", "--only-increases"], 0), (3, ["--threshold", "5", "--only-increases"], 1),
                                      (3, ["--threshold", "5", "--metric", "loads"], 0), (2, ["--threshold", "1,5"], 2)]:
            with self.subTest(misses=misses, flags=flags):
                self.compare(stored(scenario()), stored(scenario(misses)), *flags, status=status)

    def test_a_measured_change_counts_only_if_its_whole_interval_is_past_the_tolerance(self):
        for measured, verdict in [((1.95, 2.05, 2.15), "agrees"), ((1.5, 3, 4.5), "inconclusive"), ((2.9, 3, 3.1), "differs")]:
            (pair,) = self.pairs(stored(scenario(measured=(1.99, 2, 2.01))), stored(scenario(measured=measured)))
            self.assertEqual([m["verdict"] for m in pair["metrics"] if m["b"]["arm"] == "measured"], [verdict])

    def test_a_gate_does_not_pass_on_what_it_has_not_compared(self):
        both = stored(scenario(size=1), scenario(size=2))
        for b in [stored(scenario(size=1)), stored(scenario(size=1), scenario(size=2) | {"failures": ["crashed"]})]:
            self.assertIn("FAILED size=2", self.compare(both, b, "--threshold", "5", status=1).stderr)
        self.assert_not_compared(both, both, "don't both have l3_misses", "--threshold", "5", "--metric", "loads,l3_misses")

    def test_measurements_on_the_wrong_pages_are_left_out(self):
        run = stored(scenario(measured=(1, 2, 3)) | {"native": {"got_its_pages": False}})
        self.assertEqual({metric["b"]["arm"] for metric in self.pairs(run, run)[0]["metrics"]}, {"predicted"})

    def test_runs_that_differ_in_a_key_are_compared_only_on_request(self):
        a, b = stored(scenario()), stored(scenario(3, barrier="g1"))
        self.assert_not_compared(a, b, r"barrier \(none against g1\).*--ignore")
        self.assert_not_compared(a, b, 'did you mean "barrier"', "--ignore", "barier")
        self.assertEqual(self.verdicts(a, b, "--ignore", "barrier")[0]["l1d_misses"], "differs")

    def test_a_counter_that_stops_counting_fails_the_threshold(self):
        counts = "9000,,instructions,100,100.00\n{},,mem_load_retired.l1_miss,100,100.00\n"
        sides = counts.format(5000), counts.format("<not counted>"), "--operations", "1000", "--threshold", "5"
        self.assertIn("B lacks measured l1d_load_misses", self.compare(*sides, status=1).stderr)
        self.compare(*sides, "--metric", "instructions")

    def test_damaged_results_are_refused(self):
        good = stored(scenario())
        self.assert_not_compared(good, json.dumps(good, indent=1)[:-30], r"b:\d+: the JSON is broken")
        self.assert_not_compared(good, good | {"format": 2}, "format 1")
        self.assert_not_compared(good, stored(scenario("many")), "scenario 1 is damaged")

    def test_a_name_stays_text_in_csv(self):
        run = stored(scenario() | {"predicted": {"=1+1": 1.0}})
        (row,) = csv.DictReader(io.StringIO(self.compare(run, run, "--format", "csv").stdout))
        self.assertEqual(row["metric"], "'=1+1")


class RunAndReport(CompareCase):
    RUN = stored(scenario(size=16), scenario(size=128))

    def test_a_benchmark_is_matched_by_its_parameters(self):
        expected = [{"loads": "agrees"}, {"loads": "differs"}]
        self.assertEqual(self.verdicts(self.RUN, JMH.format(key="Size"), "--family", "skylake"), expected)
        self.assertEqual(self.verdicts(JMH.format(key="size"), self.RUN, "--family", "skylake"), expected)
        self.assert_not_compared(self.RUN, JMH.format(key="n"), "differ in size.* in n.*--rename", "--family", "skylake")
        self.assertEqual(self.verdicts(self.RUN, JMH.format(key="n"), "--family", "skylake", "--rename", "n=size"), expected)

    def test_the_family_is_asked_for(self):
        self.assert_not_compared(self.RUN, JMH.format(key="size"), "L1-dcache-loads.*--family")
        self.assert_not_compared(self.RUN, JMH.format(key="size"), "no metric to compare", "--family", "zen3")

    def test_totals_are_scaled_to_one_operation(self):
        report = "2050000,,ls_dmnd_fills_from_sys.all,1000,100.00,,\n"
        self.assert_not_compared(self.RUN, report, "--operations")
        self.assert_not_compared(self.RUN, report, "several that differ in size.*--where", "--operations", "1e6", "--threshold", "5")
        (pair,) = self.pairs(self.RUN, report, "--operations", "1e6", "--where", "size=128", "--threshold", "5")
        self.assertEqual((pair["params"]["size"], pair["metrics"][0]["b"]["value"]), ("128", 2.05))

    def test_an_event_that_is_unlike_the_metric_gets_no_verdict_unless_asked(self):
        arguments = stored(scenario()), "900,,cache-misses,1000,100.00,,\n", "--operations", "1000", "--family", "zen3"
        self.assertEqual(self.verdicts(*arguments), [{"l2_misses": None}])
        self.assertEqual(self.verdicts(*arguments, "--metric", "l2_misses"), [{"l2_misses": "differs"}])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[2:])
