"""`run --arms sim` beside Cachegrind, each as a whole process on the same loads:
whole_process.py HEAPLINE RUN_GENERATED_CODE PLAIN.toml"""

import os
import pathlib
import statistics
import subprocess
import sys
import tempfile
import time

HEAPLINE, RUN_GENERATED_CODE, PLAIN = sys.argv[1:4]
LOADS = 30_000_000
ROUNDS = 3


def cost_of(*command):
    """Seconds, and the most MiB that it or a child of it held."""
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def simulated(command, text, machine="host", jobs=2):
    with tempfile.TemporaryDirectory() as folder:
        manifest = pathlib.Path(folder, "m.toml")
        manifest.write_text(text)
        return cost_of(HEAPLINE, command, manifest, "--arms", "sim", "--machine", machine, "--jobs", str(jobs),
                       "--out", folder)


def reading(size, loads=LOADS):
    return f'kernel = "random-read"\nwarmup = 0\noperations = {loads}\n[sweep]\nbytes = {size}\n'


def heapline(size, machine="host", loads=LOADS, jobs=2):
    return simulated("run", reading(size, loads), machine, jobs)


def tree(top="", **keys):
    return f'kernel = "tree-fragger"\n{top}[sweep]\n' + "".join(f"{key} = {value!r}\n" for key, value in keys.items())


def cachegrind(size):
    # Without its check for rewritten code, which would slow it on generated code only.
    return cost_of("valgrind", "--smc-check=none", "--tool=cachegrind", "--cache-sim=yes", "--I1=32768,8,64",
                   "--D1=32768,8,64", "--LL=33554432,16,64", "--cachegrind-out-file=/dev/null",
                   RUN_GENERATED_CODE, str(LOADS), "random-read", f"bytes={size}")


def medians(*runs):
    """In turns, so that a noisy spell falls on all."""
    rounds = [[run()[0] for run in runs] for _ in range(ROUNDS)]
    return [statistics.median(seconds) for seconds in zip(*rounds)]


print("millions of loads a second, and the ratio to Cachegrind's")
print("stream     Cachegrind          host         plain   host, 1 CPU  plain, 1 CPU")
for size in [16 << 10, 4 << 20, 256 << 20]:
    theirs, *ours = medians(lambda: cachegrind(size),
                            *[lambda model=model, jobs=jobs: heapline(size, model, jobs=jobs)
                              for jobs in (2, 1) for model in ["host", PLAIN]])
    print(f"{size >> 10:6} KiB {LOADS / theirs / 1e6:10.1f}" +
          "".join(f"{LOADS / seconds / 1e6:8.1f} {theirs / seconds:4.1f}x" for seconds in ours), flush=True)

sweep = [(4 << 20) + 4096 * i for i in range(4)]
one, two = medians(*[lambda jobs=jobs: heapline(sweep, loads=LOADS // 5, jobs=jobs) for jobs in (1, 2)])
print(f"two jobs against one: {one / two:.2f} times as fast")
short, long = heapline(4 << 20, loads=3 * LOADS // 10), heapline(4 << 20, loads=3 * LOADS)
print(f"ten times the operations: {long[0] / short[0]:.1f} times the time, {long[1] / short[1]:.2f} times the memory")
small, large = heapline(128 << 20, loads=1000), heapline(1280 << 20, loads=1000)
print(f"ten times the heap: {large[1] / small[1]:.1f} times the memory")
few, many = (simulated("run", tree("warmup = 0\noperations = 50000\n", live_mb=8, barrier="card", threads=threads))
             for threads in (4, 40))
print(f"ten times the threads: {many[0] / few[0]:.1f} times the time, {many[1] / few[1]:.1f} times the memory")

for name, text in [("16 KiB, automatic", 'kernel = "random-read"\n[sweep]\nbytes = 16384\n'),
                   ("a tree of 4 MiB, automatic", tree(live_mb=4, barrier="g1")),
                   ("256 MiB, automatic", 'kernel = "random-read"\n[sweep]\nbytes = "256MiB"\n'),
                   ("16 KiB, exact", reading(16 << 10, LOADS // 3)), ("4 MiB, exact", reading(4 << 20, LOADS // 10))]:
    run, explain = medians(lambda: simulated("run", text), lambda: simulated("explain", text))
    print(f"{name}: run takes {run:.2f} s, and explain {explain / run:.1f} times as long", flush=True)
