"""Runs heapline for the benchmarks of its measurements."""

import json
import pathlib
import subprocess
import tempfile
from typing import Any

Json = dict[str, Any]


def run_manifest(heapline: str, manifest: pathlib.Path, *flags: str) -> Json:
    with tempfile.TemporaryDirectory() as folder:
        command = [heapline, "run", str(manifest), "--arms", "native", "--format", "json", "--out", folder, *flags]
        results: Json = json.loads(subprocess.run(command, check=True, capture_output=True, text=True).stdout)
    return results


def run_kernel(heapline: str, kernel: str, settings: str, *flags: str) -> list[Json]:
    """The scenarios of a sweep such as "size=16 barrier=none,brooks"."""
    with tempfile.TemporaryDirectory() as folder:
        manifest = pathlib.Path(folder, "benchmark.toml")
        manifest.write_text(f'kernel = "{kernel}"\n')
        sets = [word for setting in settings.split() for word in ("--set", setting)]
        scenarios: list[Json] = run_manifest(heapline, manifest, *sets, *flags)["scenarios"]
    return scenarios


def host(heapline: str) -> Json:
    command = [heapline, "machine", "--format", "json"]
    machine: Json = json.loads(subprocess.run(command, check=True, capture_output=True, text=True).stdout)
    return machine


def reach(figure: Json) -> float:
    return float(figure["high"] - figure["value"])
