"""A test that runs heapline, whose path is the first argument, in a folder of its own."""

import json
import os
import pathlib
import subprocess
import sys
import tempfile
import unittest

HEAPLINE = os.path.abspath(sys.argv[1])


class CommandCase(unittest.TestCase):
    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))

    def heapline(self, *arguments, status=0, **options):
        done = subprocess.run([HEAPLINE, *arguments], cwd=self.folder, text=True, capture_output=True, **options)
        self.assertIn(done.returncode, status if isinstance(status, tuple) else (status,), done.stderr)
        return done

    def json_of(self, *arguments, **options):
        return json.loads(self.heapline(*arguments, "--format", "json", **options).stdout)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return name

    def predicted(self, manifest, *flags, machine="zen3"):
        return self.json_of("run", self.write("m.toml", manifest), "--arms", "sim", "--machine", machine, *flags)


def with_stand_in_measurements(results, *metrics, reach=0.001):
    """The model's own figures in the place of measurements, so that a test can move them."""
    results["provenance"].update(measured_on=results["machine"], arms=["sim", "native"], sources=["stand-in"])
    for scenario in results["scenarios"]:
        for part in filter(None, [scenario, scenario.get("first_calls")]):
            for metric in set(metrics) & set(part["predicted"]):
                measure(part, metric, part["predicted"][metric], reach)
    return results


def measure(part, metric, value, reach=0.001):
    part["measured"][metric] = {"value": value, "low": value - reach, "high": value + reach, "source": "stand-in"}
