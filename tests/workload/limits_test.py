"""Heaps and threads: what is too large is refused before it is allocated, and the rest scales."""

import os
import pathlib
import resource
import subprocess
import sys
import tempfile
import unittest

from memory_cap import cap_of

HEAPLINE, MACHINE = map(os.path.abspath, sys.argv[1:3])


def cap():
    cap_of(512)()
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


class Limits(unittest.TestCase):
    def run_kernel(self, kernel, settings, **options):
        """The exit status, the messages, and the peak memory of its largest process."""
        folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "m.toml").write_text(f'kernel = "{kernel}"\nwarmup = 0\noperations = 2000\n')
        flags = [word for setting in settings.split() for word in ("--set", setting)]
        with subprocess.Popen([HEAPLINE, "run", "m.toml", "--arms", "sim", "--machine", MACHINE, *flags], cwd=folder,
                              text=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **options) as process:
            messages = process.stderr.read()
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        return process.returncode, messages, usage.ru_maxrss

    def test_what_is_too_large_is_refused_under_a_cap(self):
        for kernel, settings, cause in [
            ("pointer-chase", "threads=257", "from 1 to 256"),
            ("pointer-chase", "heap_mb=1048577", "from 1 to 1048576"),
            ("pointer-chase", "bytes=65GiB", "to 64 GiB"),
            ("byte-array-touch", "size=2GiB", "size can't be 2GiB"),
            ("read-cache-pressure", "size=8192 layout=wide", "the heap"),
            ("random-graph", "columns=10000 rows=10000 layout=wide phase=relocating threads=256", "the heap"),
            ("array-walk", "size=1073741824 garbage=64KiB layout=wide", "the heap"),
            ("tree-fragger", "live_mb=40000", "the heap needs"),
        ]:
            status, messages, _ = self.run_kernel(kernel, settings, preexec_fn=cap)
            self.assertEqual(status, 2, (kernel, settings, messages))
            self.assertIn(cause, messages)

    def test_a_model_whose_tables_do_not_fit_is_skipped(self):
        with tempfile.TemporaryDirectory() as folder:
            pathlib.Path(folder, "huge.toml").write_text('l1d = { size = "4GiB", ways = 8 }')
            pathlib.Path(folder, "m.toml").write_text('kernel = "pointer-chase"\n[sweep]\nbytes = 4096\nthreads = 256')
            done = subprocess.run([HEAPLINE, "run", "m.toml", "--arms", "sim", "--machine", "huge.toml"], cwd=folder,
                                  text=True, capture_output=True, preexec_fn=cap)
        self.assertEqual(done.returncode, 77, done.stderr)
        self.assertIn("the machine model needs 64 GiB", done.stdout + done.stderr)

    def test_the_most_threads_run(self):
        for kernel, settings in [("tree-fragger", "live_mb=1 barrier=g1 phase=marking"),
                                 ("array-walk", "size=1000 barrier=zgc phase=relocating")]:
            status, messages, _ = self.run_kernel(kernel, settings + " threads=256 operations=50")
            self.assertEqual(status, 0, messages)

    def test_ten_times_the_heap_takes_at_most_ten_times_the_memory(self):
        for kernel, settings, small in [
            ("pointer-chase", "bytes={}MiB barrier=shenandoah-lrb phase=relocating", 16),
            ("tree-fragger", "live_mb={} barrier=g1 phase=marking placement=sliding", 16),
            ("cross-region-stores", "heap_mb={} barrier=zgc-generational", 16),
            ("array-walk", "size={} placement=depth-first", 200_000),
        ]:
            peaks = []
            for size in (small, 10 * small):
                status, messages, peak = self.run_kernel(kernel, settings.format(size))
                self.assertEqual(status, 0, messages)
                peaks.append(peak)
            print(kernel, peaks, "KiB")
            self.assertGreater(peaks[1], 2 * peaks[0], "the heap is not in what was measured")
            self.assertLessEqual(peaks[1], 10 * peaks[0], kernel)


unittest.main(argv=sys.argv[:1])
