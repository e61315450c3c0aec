"""The tutorial works as typed, and prints what it shows.

Arguments: heapline, and the source root. Each ```sh block is run, and must print the plain blocks that follow it.
The ```bash blocks set up the shell or need a quiet machine, and are left out.
"""

import os
import pathlib
import re
import subprocess
import sys
import unittest

from command_case import HEAPLINE, CommandCase

SOURCES = pathlib.Path(sys.argv[2]).resolve()


def unwrapped(text):
    return " ".join(text.split())


class Tutorial(CommandCase):
    def shell(self, script):
        path = f"{self.folder / 'build'}{os.pathsep}{os.environ['PATH']}"
        done = subprocess.run(["bash", "-euo", "pipefail", "-c", script], cwd=self.folder, text=True,
                              env={**os.environ, "PATH": path}, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode, 0, script + done.stdout)
        return done.stdout

    def assert_shows(self, printed, shown):
        """The page wraps long lines, and has a line of `...` where it leaves some out."""
        rest = unwrapped(printed)
        for excerpt in re.split(r"^\.\.\.$", shown, flags=re.M):
            _, found, rest = rest.partition(unwrapped(excerpt))
            self.assertTrue(found, f"the tutorial shows\n{excerpt}\nbut the command printed\n{printed}")

    def test_its_commands_print_what_it_shows(self):
        (self.folder / "build").mkdir()
        (self.folder / "build/heapline").symlink_to(HEAPLINE)
        (self.folder / "results").symlink_to(SOURCES / "results")
        blocks = re.findall(r"^```(\w*)\n(.*?)^```$", (SOURCES / "docs/tutorial.md").read_text(), re.M | re.S)
        self.assertEqual({language for language, _ in blocks}, {"sh", "bash", ""})
        printed = ""
        for language, text in blocks:
            if language:
                printed = self.shell(text) if language == "sh" else ""
            else:
                self.assert_shows(printed, text)
        self.assertTrue((self.folder / "runs/g1/report.html").is_file())


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
