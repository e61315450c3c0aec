"""Workers, interruptions, shards, `report` and plugins, as users meet them."""

import json
import os
import pathlib
import platform
import random
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest

from memory_cap import cap_of

HEAPLINE, FAULTY, OBJECT_LOGGING, SOURCE = map(os.path.abspath, sys.argv[1:5])

SWEEP = """\
kernel = "read-cache-pressure"
operations = 20000

[sweep]
size = [4, 16, 64]
barrier = ["none", "card", "brooks"]

[[expect]]
where = { barrier = "brooks" }
metric = "loads"
minus_baseline = true
between = [3, 3]
"""
ON_X86 = platform.machine() == "x86_64"
native = unittest.skipUnless(ON_X86, "the native arm runs only on x86-64")


def faulty(**keys):
    return 'kernel = "faulty"\noperations = 100\n[sweep]\n' + "".join(f"{k} = {json.dumps(v)}\n" for k, v in keys.items())


def limit(which, value):
    return lambda: resource.setrlimit(which, (value, value))


def is_running(pid):
    try:
        return pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.environment = {**os.environ, "FAULTY_LOG": str(self.folder / "log")}
        for name, size in [("small", "8KiB"), ("large", "64KiB")]:
            (self.folder / f"{name}.toml").write_text(f'l1d = {{ size = "{size}", ways = 8 }}')
        self.manifest(SWEEP)

    def manifest(self, text):
        (self.folder / "m.toml").write_text(text)

    def command(self, *flags, arms="sim", machine="small.toml"):
        return ["run", "m.toml", "--plugin", FAULTY, "--arms", arms, "--machine", machine, "--format", "json", *flags]

    def heapline(self, *arguments, status=0, **options):
        done = subprocess.run([HEAPLINE, *arguments], cwd=self.folder, env=self.environment, text=True,
                              capture_output=True, timeout=250, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def scenarios(self, *arguments, **options):
        return json.loads(self.heapline(*arguments, **options).stdout)["scenarios"]

    def start(self, *arguments, **options):
        options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, **options}
        run = self.enterContext(subprocess.Popen(
            [HEAPLINE, *arguments], cwd=self.folder, env=self.environment, text=True, start_new_session=True,
            preexec_fn=lambda: [signal.signal(s, signal.SIG_DFL) for s in (signal.SIGINT, signal.SIGHUP)], **options))
        self.addCleanup(run.kill)
        return run

    def wait_until(self, condition):
        for _ in range(20000):
            if condition():
                return
            time.sleep(0.005)
        self.fail("it never happened")

    def log(self, event=None):
        """(event, id, pid) for each heap that the faulty kernel built or gave up."""
        path = self.folder / "log"
        lines = [line.split() for line in path.read_text().splitlines()] if path.exists() else []
        return [(what, int(id), int(pid)) for what, id, pid in lines if event in (None, what)]

    def release_waiting_kernels(self):
        (self.folder / "go").touch()

    def start_until_third_waits(self, *flags):
        self.manifest(faulty(fault=["none", "waiting"], id=[1, 2]))
        run = self.start(*self.command("--jobs", "1", *flags))
        self.wait_until(lambda: len(self.log("build")) == 3)
        return run, self.log("build")[-1][2]


class Workers(Case):
    def most_at_once(self):
        running, most = 0, 0
        for event, _, _ in self.log():
            running += 1 if event == "build" else -1
            most = max(most, running)
        return most

    def test_the_number_of_jobs_changes_no_figure(self):
        self.assertEqual(self.scenarios(*self.command("--jobs", "1")), self.scenarios(*self.command("--jobs", "5")))

    def test_as_many_run_at_once_as_jobs_says(self):
        self.manifest(faulty(fault="waiting", id=list(range(7))))
        run = self.start(*self.command("--jobs", "3"))
        self.wait_until(lambda: len(self.log("build")) >= 3)
        self.release_waiting_kernels()
        self.assertEqual((run.wait(), self.most_at_once()), (0, 3))

    def test_no_more_run_at_once_than_fit_in_memory(self):
        self.manifest(faulty(claimed_mb=600, id=list(range(8))))
        self.heapline(*self.command("--jobs", "8"), preexec_fn=cap_of(1024))
        self.assertEqual((len(self.log("build")), self.most_at_once()), (8, 1))

    @native
    def test_measurements_run_alone_after_all_simulations(self):
        self.manifest(faulty(id=[1, 2]))
        self.heapline(*self.command("--jobs", "4", "--budget", "1e-6", arms="sim,native"))
        measuring = [(event, id) for event, id, _ in self.log()[4:]]
        self.assertEqual(measuring, [("build", 1), ("end", 1)] * 3 + [("build", 2), ("end", 2)] * 3)

    @native
    def test_a_crash_among_scenarios_that_are_measured_together_fails_only_its_own(self):
        self.manifest(faulty(fault=["wild-load", "none", "throwing", "chatting"]))
        for baseline, paired in [("none", [False, False, False, True]), ("wild-load", [False] * 4)]:
            scenarios = self.scenarios(*self.command("--baseline", f"fault={baseline}", "--budget", "1e-6", "--force",
                                                     arms="native"), status=1)
            self.assertEqual([own["status"] for own in scenarios], ["failed", "done", "failed", "done"])
            self.assertEqual(["paired" in own for own in scenarios], paired)

    @native
    def test_a_barrier_that_forgets_one_slot_in_a_hundred_fails_in_each_arm(self):
        self.manifest('kernel = "tree-fragger"\noperations = 50000\n[sweep]\nlive_mb = 1\nbarrier = "forgetful"')
        for arm in "sim", "native":
            failure, = self.scenarios(*self.command("--force", arms=arm), status=1)[0]["failures"]
            self.assertRegex(failure, f"{arm} arm: the barrier forgetful lost a reference .* the slot at heap offset 0x")

    def test_a_crash_fails_only_its_scenario(self):
        faults = {"none": None, "in-making": "making the kernel: crashed (Aborted)", "chatting": None,
                  "in-building": "sim arm: crashed (Segmentation fault)", "throwing": "sim arm: no luck",
                  "exiting": "sim arm: ended without a result"}
        self.manifest(faulty(fault=list(faults)))
        for machines in ["small.toml"], ["small.toml", "large.toml"]:
            scenarios = self.scenarios(*self.command(machine=",".join(machines)), status=1)
            self.assertEqual([s.get("failures", [None])[0] for s in scenarios], list(faults.values()) * len(machines))
            self.assertEqual(scenarios[2]["predicted"]["loads"], 1)
        self.assertEqual(len(list(self.folder.glob("runs/*/report.html"))), 2)

    def test_a_wild_load_fails_only_its_scenario_in_each_arm(self):
        self.manifest(faulty(fault=["wild-load", "none"]))
        for arm in ["sim", "native"][:1 + ON_X86]:
            wild, tame = self.scenarios(*self.command(arms=arm, machine="small.toml,large.toml"), status=1)[:2]
            self.assertRegex(wild["failures"][0], f"^{arm} arm: ")
            self.assertEqual(tame["status"], "done")

    def test_flags_are_checked(self):
        for flag, values in [("--jobs", ["0", "-1", "x", "99999"]), ("--shard", ["0/2", "3/2", "1", "1/0", "-1/2", "1/2x", ""])]:
            for value in values:
                self.assertIn(flag, self.heapline(*self.command(flag, value), status=2).stderr)
        self.assertFalse((self.folder / "runs").exists())


class Machines(Case):
    def test_several_build_each_heap_once(self):
        self.manifest(faulty(id=[1, 2]))
        self.assertEqual(len(self.scenarios(*self.command("--machine", "large.toml"))), 4)
        self.assertEqual(sorted(id for _, id, _ in self.log("build")), [1, 2])

    def test_each_gives_what_it_gives_alone(self):
        for text in ['kernel = "tree-fragger"\noperations = 9000\n[sweep]\nlive_mb = 2\nbarrier = ["g1", "zgc"]',
                     'kernel = "code-heap-churn"\nwarmup = 50\noperations = 50']:
            self.manifest(text)
            together = self.scenarios(*self.command("--jobs", "4", machine="small.toml,large.toml"))
            alone = [{**s, "params": {"machine": name, **s["params"]}}
                     for name in ["small.toml", "large.toml"] for s in self.scenarios(*self.command(machine=name))]
            for scenario in together + alone:
                scenario.get("minus_baseline", {}).pop("baseline", None)
            self.assertEqual(together, alone)
            self.assertNotEqual(together[0]["predicted"], together[len(together) // 2]["predicted"])

    def test_they_count_toward_the_limit_on_a_sweep(self):
        self.manifest(faulty(id=list(range(1001))))
        done = self.heapline(*self.command(machine=",".join(["small.toml"] * 100)), status=2)
        self.assertIn("more than 100000 scenarios", done.stderr)


class Interruptions(Case):
    def test_a_signal_leaves_no_worker_and_the_same_command_does_only_the_rest(self):
        for number, send in [(signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill), (signal.SIGHUP, os.killpg),
                             (signal.SIGKILL, os.kill)]:
            with self.subTest(number):
                self.setUp()
                run, worker = self.start_until_third_waits()
                send(run.pid, number)
                self.assertEqual(run.wait(), -number)
                if number == signal.SIGKILL:
                    self.wait_until(lambda: not is_running(worker))
                else:
                    self.assertFalse(is_running(worker))
                    self.assertIn("of 4 scenarios, 2 simulated", run.stderr.read())
                partial = self.heapline("report", "runs", "--format", "json", status=1)
                self.assertIn("unfinished", partial.stderr)

                self.release_waiting_kernels()
                scenarios = self.scenarios(*self.command())
                self.assertEqual([s["status"] for s in scenarios], ["done"] * 4)
                self.assertEqual(json.loads(partial.stdout)["scenarios"], scenarios[:2])
                self.assertEqual(len(self.log("build")), 5)
                self.assertEqual(sorted(p.name for p in self.folder.glob("runs/*/*")), ["report.html", "results.json"])

    def test_a_kill_at_any_moment_changes_no_result(self):
        began = time.monotonic()
        whole = self.scenarios(*self.command("--out", "whole"))
        duration = time.monotonic() - began
        moments = random.Random(1)
        for attempt in range(6):
            command = self.command("--out", f"o{attempt}")
            for _ in range(2):
                run = self.start(*command)
                time.sleep(moments.uniform(0, duration))
                run.kill()
                run.wait()
            self.assertEqual(self.scenarios(*command), whole)
            self.assertEqual(sorted(os.listdir(self.folder / f"o{attempt}")), ["report.html", "results.json"])

    def test_a_full_disk_prints_the_results_and_keeps_what_was_written(self):
        whole = self.scenarios(*self.command())
        for room in [0, 300, 9000]:
            command = self.command("--out", f"o{room}")
            full = self.heapline(*command, status=2, preexec_fn=limit(resource.RLIMIT_FSIZE, room))
            self.assertEqual(json.loads(full.stdout)["scenarios"], whole)
            self.assertEqual(os.listdir(self.folder / f"o{room}"), ["unfinished.jsonl"])
            again = self.heapline(*command)
            self.assertEqual(json.loads(again.stdout)["scenarios"], whole)
            self.assertEqual("resuming" in again.stderr, room == 9000)

    def test_closed_pipes_lose_nothing(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.start(*self.command("--out", "o"), stdout=writer, stderr=writer).wait()
        os.close(writer)
        self.assertEqual(len(self.scenarios("report", "o", "--format", "json")), 9)

    def test_a_worker_that_is_killed_fails_and_is_tried_again(self):
        run, worker = self.start_until_third_waits("--out", "o")
        os.kill(worker, signal.SIGKILL)
        self.wait_until(lambda: not is_running(worker))
        self.release_waiting_kernels()
        self.assertEqual(run.wait(), 1)
        self.assertIn("was killed", run.stderr.read())
        self.heapline(*self.command("--out", "o"))
        self.assertEqual(len(self.log("build")), 5)

    def test_a_twin_that_is_killed_is_tried_again(self):
        self.manifest(faulty(fault="killed-if-compressed", barrier=["none", "zgc"]))
        killed = self.heapline(*self.command("--out", "o"), status=1)
        self.assertIn("its twin's sim arm: was killed", json.loads(killed.stdout)["scenarios"][1]["failures"][0])
        self.assertIn("tries the scenarios that were killed again", killed.stderr)
        self.release_waiting_kernels()
        self.assertEqual(self.scenarios(*self.command("--out", "o")), self.scenarios(*self.command("--out", "whole")))

    def test_no_other_run_takes_over_a_folder(self):
        run, _ = self.start_until_third_waits("--out", "o")
        self.assertIn("another run is at work", self.heapline(*self.command("--out", "o", "--force"), status=2).stderr)
        self.heapline("run", f"{SOURCE}/experiments/random-read.toml", "--arms", "sim", "--set", "bytes=4096", "--out", "done")
        for writer in ["report", "done"], ["explain", *self.command()[1:]]:
            self.assertIn("another run is at work", self.heapline(*writer, "--out", "o", "--force", status=2).stderr)
        run.kill()
        run.wait()
        self.release_waiting_kernels()
        for other in [self.command("--out", "o", "--set", "seed=2"), self.command("--out", "o", machine="large.toml")]:
            self.assertIn("unfinished run", self.heapline(*other, status=2).stderr)
        self.heapline(*other, "--force")
        self.assertEqual(len(self.log("build")), 3 + 4)

    def test_a_finished_run_is_shown_again_unless_forced(self):
        self.manifest(faulty())
        first, second = (self.heapline(*self.command("--out", "o")) for _ in range(2))
        self.assertEqual((second.stdout, len(self.log("build"))), (first.stdout, 1))
        self.assertIn("finished already", second.stderr)
        self.heapline(*self.command("--out", "o", "--force"))
        self.assertEqual(len(self.log("build")), 2)


class Shards(Case):
    def shards(self, count, parent="s", *flags, **options):
        return [self.scenarios(*self.command("--shard", f"{i}/{count}", "--out", f"{parent}/{i}", *flags, **options))
                for i in range(1, count + 1)]

    def test_one_stops_if_a_scenario_that_it_needs_is_killed(self):
        self.manifest('baseline = { layout = "wide-refs" }\n' +
                      faulty(fault="killed-if-compressed", layout=["wide-refs", "compressed"]))
        command = self.command("--shard", "1/2", "--out", "o")
        self.assertIn("another shard", self.heapline(*command, status=77).stderr)
        self.release_waiting_kernels()
        self.assertEqual(self.scenarios(*command), self.scenarios(*self.command("--shard", "1/2", "--out", "whole")))

    def test_merged_they_equal_the_whole(self):
        for count, machine in [(1, "small.toml"), (2, "small.toml,large.toml"), (4, "small.toml"), (11, "small.toml")]:
            whole = self.heapline(*self.command("--out", f"whole{count}", machine=machine))
            sizes = list(map(len, self.shards(count, f"s{count}", machine=machine)))
            self.assertLessEqual(max(sizes) - min(sizes), 1)
            folders = [f"s{count}/{i}" for i in range(count, 0, -1)]
            self.assertEqual(self.scenarios("report", *folders, "--format", "json"), json.loads(whole.stdout)["scenarios"])
            for format in ["table", "csv", "tap"]:
                self.assertEqual(self.heapline("report", f"s{count}", "--format", format).stdout,
                                 self.heapline("report", f"whole{count}", "--format", format).stdout)

    def test_a_scenario_stays_with_its_baseline_where_it_can(self):
        self.assertEqual([{s["params"]["size"] for s in shard} for shard in self.shards(3)], [{4}, {16}, {64}])

    def test_an_expectation_across_shards_is_checked_when_they_are_merged(self):
        self.manifest(SWEEP.replace("[3, 3]", "[4, inf]").replace("4, 16, 64", "4"))
        self.shards(3)
        self.assertIn("baseline's is 3, outside [4, inf]", self.heapline("report", "s", status=1).stderr)

    def test_missing_and_doubled_ones_are_named(self):
        self.shards(3)
        partial = self.heapline("report", "s/1", "s/3", "--out", "partial", status=1)
        self.assertIn("shard 2/3 is missing", partial.stderr)
        self.assertIn("incomplete: 6 of 9 scenarios", partial.stdout)
        self.assertIn("only 6 of", self.heapline("report", "partial", status=1).stderr)
        self.assertEqual(json.loads(self.heapline("report", "partial", "s/2", "--format", "json").stdout)["notes"], [])
        shutil.copytree(self.folder / "s/2", self.folder / "copy")
        doubled = self.heapline("report", "s", "copy", "--format", "json", status=1)
        self.assertIn("doubled: copy (shard 2/3) repeats 3 scenarios of s/2", doubled.stderr)
        self.assertEqual(len(json.loads(doubled.stdout)["scenarios"]), 9)

    def test_foreign_ones_are_named(self):
        self.shards(3)
        third = ["--shard", "3/3", "--out"]
        self.heapline(*self.command(*third, "a", "--set", "size=1,2,4"))
        self.heapline(*self.command(*third, "b", "--set", "seed=2"))
        self.heapline(*self.command(*third, "c", machine="large.toml"))
        self.manifest(SWEEP.replace("20000", "10000"))
        self.heapline(*self.command(*third, "d"))
        done = self.heapline("report", "d", "c", "b", "a", "s/1", "s/2", status=2)
        self.assertIn("with s/1: d is from another manifest; c has another machine model; b has another seed; "
                      "a is from another sweep", done.stderr)
        self.assertEqual(done.stdout, "")


class Report(Case):
    def test_it_shows_what_the_run_showed_without_the_plugin(self):
        for name, text in [("a", faulty(id=[1, 2])), ("b", 'kernel = "nmethod-patching"\n[sweep]\nmethods = 20')]:
            self.manifest(text)
            command = self.command("--out", name, "--sites", arms="sim,native")
            command[command.index("json")] = "table"
            self.assertEqual(self.heapline(*command).stdout, self.heapline("report", name, "--sites").stdout)

    def test_runs_of_one_manifest_with_other_values_are_joined(self):
        self.heapline(*self.command("--out", "a", "--set", "size=4,16"))
        self.heapline(*self.command("--out", "b", "--set", "size=16,64"))
        self.assertEqual(self.scenarios("report", "a", "b", "--format", "json"), self.scenarios(*self.command()))

    def test_the_page_is_the_one_that_run_wrote_and_never_replaces_results(self):
        self.heapline(*self.command("--out", "o"))
        self.heapline("report", "o", "--html", "new/page.html")
        self.assertEqual((self.folder / "new/page.html").read_text(), (self.folder / "o/report.html").read_text())
        for wrong in ["o/results.json", "o", ""]:
            self.heapline("report", "o", "--html", wrong, status=2)

    def test_a_damaged_file_gets_its_cause(self):
        text = self.heapline(*self.command("--out", "o")).stdout
        for damaged, cause in [(text[:999], "cut short"), ("", "cut short"), ("[]", "not the results"), ("[" * 10**6, "nested"),
                               (text.replace('"format": 1', '"format": 2'), "has format 2"),
                               (text.replace('"baseline": 0', '"baseline": 99'), "baseline is missing"),
                               (text.replace('"size": 16', '"sizes": 16'), "different keys"),
                               (text.replace('"loads": 6.0', '"loads": "six"'), "damaged")]:
            (self.folder / "bad.json").write_text(damaged)
            self.assertRegex(self.heapline("report", "bad.json", status=2).stderr, f"bad.json:.*{cause}")
        self.heapline("report", "nowhere", status=2)
        (self.folder / "saved.json").write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode())
        self.assertEqual(self.heapline("report", "saved.json", "--format", "json").stdout, text)

    def test_it_and_run_show_the_checks_on_the_benchmark(self):
        self.assertIn("period of 64 operations", self.heapline(*self.command("--out", "o")).stderr)
        self.assertRegex(self.heapline("report", "o").stdout, "Check the benchmark\n- size=64 barrier=brooks: ")


class Plugins(Case):
    def test_one_that_cannot_be_loaded_gets_its_cause(self):
        whole = pathlib.Path(FAULTY).read_bytes()
        (self.folder / "cut.so").write_bytes(whole[:5000])
        (self.folder / "twin.so").write_bytes(whole + b"\0")
        (self.folder / "other.so").write_bytes(whole.replace(b"heapline_plugin_register", b"heapline_plugin_registex"))
        release = self.heapline("--version").stdout.split()[1].encode()
        (self.folder / "old.so").write_bytes(whole.replace(release + b"\0", b"x" + release[1:] + b"\0"))
        for name, cause in [("none.so", "no such file"), ("m.toml", "can't be loaded"), ("cut.so", "loaded"),
                            ("twin.so", "already a kernel called faulty"), ("other.so", "not a heapline plugin"),
                            ("old.so", "was built for heapline x")]:
            self.assertRegex(self.heapline(*self.command("--plugin", name), status=2).stderr, f"--plugin {name}: .*{cause}")
        self.environment["FAULTY_LOADING"] = "1"
        self.assertIn("crashed (Aborted) while it was loaded", self.heapline(*self.command(), status=2).stderr)

    def test_a_manifest_never_loads_one(self):
        self.manifest(f'plugin = "{FAULTY}"\n' + faulty())
        self.assertIn("never loads code", self.heapline("run", "m.toml", status=2).stderr)

    def test_list_shows_what_one_adds(self):
        self.assertIn("object-logging", self.heapline("list", "--plugin", OBJECT_LOGGING).stdout)

    def test_the_example_barrier_remembers_what_a_search_of_the_old_space_finds(self):
        self.manifest('kernel = "tree-fragger"\nwarmup = 0\noperations = 50000\n[sweep]\nlive_mb = 2\n'
                      'layout = ["compressed", "compact-wide-refs"]\nbarrier = ["none", "object-logging"]')
        scenarios = self.scenarios(*self.command("--plugin", OBJECT_LOGGING))
        for searching, logging in zip(scenarios[::2], scenarios[1::2]):
            self.assertEqual(logging["collector"]["collections"], searching["collector"]["collections"])
            self.assertGreater(logging["collector"]["collections"]["young"], 0)
            copied = [next(site["predicted"]["stores"] for site in s["collector"]["sites"] if site["name"] == "copy")
                      for s in (searching, logging)]
            self.assertEqual(*copied)
            self.assertTrue(0 < logging["slow_paths"]["log-object"] <= 1)


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[5:]])
