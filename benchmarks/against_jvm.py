"""Barrier costs beside a real JVM's, both measured in pairs: against_jvm.py HEAPLINE JAVA...

Each JAVA is the `java` of a JDK from 17 to 25.
"""

import contextlib
import os
import pathlib
import random
import re
import statistics
import subprocess
import sys
import tempfile

from native_runs import host, reach, run_kernel

HEAPLINE, JAVAS = sys.argv[1], sys.argv[2:]
SOURCE = pathlib.Path(__file__).with_name("KernelLoops.java")
LOOPS = {"cube": ("read-cache-pressure", "size=16"), "chase": ("pointer-chase", "bytes=16KiB"),
         "stores": ("cross-region-stores", "heap_mb=16")}
COLLECTORS = ["Epsilon", "Parallel", "G1", "Shenandoah", "Z"]
# So that only the barriers differ: ZGC needs wide references, and some collectors poll in counted loops.
FLAGS = ["-XX:+UnlockExperimentalVMOptions", "-XX:-UseCompressedOops", "-XX:-UseCountedLoopSafepoints", "-Xms256m",
         "-Xmx256m", "-XX:-TieredCompilation", "-Xbatch", "-Xlog:disable"]
LAUNCHES, STUDENTS_T, ROUNDS = 10, 2.262, 40
FLOOR = 0.02


def barrier_of(collector: str, version: int) -> str:
    return {"Epsilon": "none", "Parallel": "card", "G1": "g1", "Shenandoah": "shenandoah-lrb",
            "Z": "zgc-generational" if version >= 23 else "zgc"}[collector]


def answer(jvm: "subprocess.Popen[str]", question: str = "") -> str:
    assert jvm.stdin and jvm.stdout
    if question:
        print(question, file=jvm.stdin, flush=True)
    return str(jvm.stdout.readline())


def one_launch(java: str, classes: str) -> dict[tuple[str, str], float]:
    """A JVM for each collector, all taking turns on one CPU. Gives the mean ns by loop and collector."""
    with contextlib.ExitStack() as stack:
        jvms = {collector: stack.enter_context(subprocess.Popen(
            [java, *FLAGS, f"-XX:+Use{collector}GC", "-cp", classes, SOURCE.stem],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)) for collector in COLLECTORS}
        for collector, jvm in jvms.items():
            if answer(jvm) != "ready\n":
                sys.exit(f"{java} did not start with {collector}")
            for thread in os.listdir(f"/proc/{jvm.pid}/task"):
                with contextlib.suppress(ProcessLookupError):
                    os.sched_setaffinity(int(thread), {min(os.sched_getaffinity(0))})
        times = {(loop, collector): 0.0 for loop in LOOPS for collector in COLLECTORS}
        for loop in list(LOOPS) * ROUNDS:
            for collector in random.sample(COLLECTORS, len(COLLECTORS)):
                times[loop, collector] += float(answer(jvms[collector], loop)) / ROUNDS
    return times


def effect_of(value: float, half_width: float, floor: float) -> str:
    if abs(value) + half_width <= floor:
        return "negligible"
    return "unsettled" if abs(value) <= half_width else "more" if value > 0 else "less"


def check(java: str) -> None:
    name = subprocess.run([java, "--version"], check=True, capture_output=True, text=True).stdout.splitlines()[0]
    version = int(re.findall(r"\d+", name)[0])
    with tempfile.TemporaryDirectory() as classes:
        subprocess.run([java, "com.sun.tools.javac.Main", "-Xlint:all", "-Werror", "-d", classes, SOURCE], check=True)
        launches = [one_launch(java, classes) for _ in range(LAUNCHES)]
    print(f"\n{name}\nloop    collector   the JVM, in ns            heapline                  sign")
    for loop, (kernel, settings) in LOOPS.items():
        barriers = ",".join(barrier_of(collector, version) for collector in COLLECTORS)
        base, *ours = run_kernel(HEAPLINE, kernel, f"{settings} barrier={barriers}")
        whole = statistics.mean(launch[loop, "Epsilon"] for launch in launches)
        print(f"{loop:7} {'Epsilon':11} {whole:6.2f} {'':18} {base['measured']['ns']['value']:6.2f}")
        for collector, own in zip(COLLECTORS[1:], ours):
            changes = [launch[loop, collector] - launch[loop, "Epsilon"] for launch in launches]
            mean, half_width = statistics.mean(changes), STUDENTS_T * statistics.stdev(changes) / LAUNCHES ** 0.5
            theirs = effect_of(mean, half_width, FLOOR * whole)
            figure, effect = own["minus_baseline"]["measured"]["ns"], own["minus_baseline"]["effect"]["ns"]
            sign = "" if theirs not in ("more", "less") else "same" if effect == theirs else "NOT THE SAME"
            print(f"{'':7} {collector:11} {mean:+6.2f} ±{half_width:.2f} {theirs:12} "
                  f"{figure['value']:+6.2f} ±{reach(figure):.2f} {effect:12} {sign}")


print(host(HEAPLINE)["cpu_model"])
for each in JAVAS:
    check(each)
