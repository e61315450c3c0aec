"""What must hold of heapline wherever it is installed."""

import json
import os
import pathlib
import platform
import re
import subprocess
import tempfile
import unittest

EMBEDDING = """
#include <cstdio>
#include "driver/run_scenarios.hpp"
#include "hwmodel/load_machine.hpp"
#include "workload/kernels/registry.hpp"
using namespace heapline;
int main() {
  RunOptions options;
  options.arms = {"sim"};
  const Scenario scenario{&read_cache_pressure_kernel, default_parameters(read_cache_pressure_kernel)};
  const Results results = run_scenarios({{scenario}}, {load_machine("experiments/machines/plain.toml")}, Arms(options));
  std::printf("%g", results.scenarios.at(0).mutator.total.predicted.at(Metric::loads));
}
"""


class Installed(unittest.TestCase):
    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.environment = dict(os.environ)

    def shell(self, script, folder=None):
        done = subprocess.run(["bash", "-euo", "pipefail", "-c", script], cwd=folder or self.folder,
                              env=self.environment, text=True, capture_output=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def use(self, prefix):
        self.prefix = prefix
        (pkgconfig,) = prefix.rglob("pkgconfig")
        self.environment.update(PATH=f"{prefix / 'bin'}:{os.environ['PATH']}", PKG_CONFIG_PATH=str(pkgconfig))

    def commands_in(self, page, language):
        return "".join(re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S))

    def check_main_experiment(self, *flags):
        shared = self.prefix / "share/heapline"
        tap = self.shell(f"heapline run {shared}/experiments/brooks-pointer.toml --arms sim --format tap "
                         f"--machine {shared}/experiments/machines/plain.toml {' '.join(flags)}")
        self.assertIn("predicted loads minus the baseline's is 3, within", tap)
        self.assertNotIn("not checked", tap)

    def check_tutorial(self):
        printed = self.shell(self.commands_in(self.prefix / "share/doc/heapline/docs/plugins.md", "sh"))
        for part in [r"object-logging +unlog-bit", r"Ok: +1\b", r"\n +6 +2\.00 +1\.00 .*\n +7 +2\.00 +2\.00 "]:
            self.assertRegex(printed, part)

    def check_both_arms_of_the_plugin(self):
        if platform.machine() != "x86_64":
            return
        (scenario,) = json.loads(self.shell(
            "heapline run object-logging.toml --plugin object_logging.so --format json --set barrier=object-logging "
            "--set live_mb=2", self.folder / "object-logging"))["scenarios"]
        self.assertEqual(scenario["native"]["checksum"], scenario["sim"]["checksum"])

    def check_library(self):
        (self.folder / "own.cpp").write_text(EMBEDDING)
        self.shell("${EMBEDDING_CXX:-c++} -std=c++20 own.cpp $(pkg-config --cflags --libs heapline-embed) -o own")
        self.assertEqual(self.shell(f"{self.folder}/own", self.prefix / "share/heapline"), "6")
