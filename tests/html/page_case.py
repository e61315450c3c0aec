"""Makes pages with heapline, and reads and works them as a user would."""

import functools
import json
import pathlib
import subprocess
import sys
import tempfile
import unittest
import urllib.parse

from browser import Browser

HEAPLINE, ROOT = (pathlib.Path(each).resolve() for each in sys.argv[1:3])
NOT_JUDGED = 77
SCRATCH = tempfile.TemporaryDirectory()


def new_folder():
    return pathlib.Path(tempfile.mkdtemp(dir=SCRATCH.name))


def heapline(*arguments):
    done = subprocess.run([HEAPLINE, *arguments], capture_output=True, text=True, cwd=ROOT)
    if done.returncode not in (0, NOT_JUDGED):
        raise AssertionError(done.stderr)
    return done.stdout


@functools.cache
def page_of(source, *flags):
    page = new_folder() / "report.html"
    heapline("report", source, "--html", page, *flags)
    return page


@functools.cache
def simulated(command, experiment, *settings):
    out = new_folder() / "run"
    flags = [word for setting in settings for word in ("--set", setting)]
    heapline(command, f"experiments/{experiment}.toml", "--arms", "sim", "--machine", "zen3", "--out", out, *flags)
    return page_of(out)


def stored(name):
    return json.loads((ROOT / "results" / name / "results.json").read_text())


def written(text, name="results.json"):
    path = new_folder() / name
    path.write_text(text)
    return path


def doctored(results):
    return page_of(written(json.dumps(results)))


class PageCase(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.browser = cls.enterClassContext(Browser())

    def tearDown(self):
        self.assert_sound()

    def assert_sound(self):
        self.assertEqual(self.browser.errors(), [])
        drawn = self.text("header, main") + str(self.js("""Object.values(globalThis.Chart?.instances ?? {})
            .map(({ options: { plugins } }) => [plugins.title.text, plugins.subtitle.text])"""))
        self.assertNotRegex(drawn, r"undefined|NaN|\[object")

    def show(self, page, view=None, **screen):
        self.assert_sound()
        self.browser.open(f"{page.as_uri()}#{urllib.parse.urlencode(view or {})}", **screen)

    def js(self, expression):
        return self.browser.evaluate(expression)

    def each(self, selector, expression):
        return self.js(f"[...document.querySelectorAll({selector!r})].map((each) => {expression})")

    def texts(self, selector):
        return self.each(selector, "each.textContent")

    def text(self, selector):
        return " ".join(self.texts(selector))

    def box(self, selector):
        return self.each(selector, "each.getBoundingClientRect().toJSON()")[0]

    def click(self, selector):
        self.js(f"document.querySelector({selector!r}).click()")

    def press(self, name):
        """With the keyboard."""
        self.js(f"document.getElementsByName({name!r})[0].focus()")
        self.browser.press_enter()

    def pick(self, name, value, section="main"):
        self.js(f"""{{ const menu = document.querySelector('{section} [name="{name}"]');
            menu.value = {value!r}; menu.dispatchEvent(new Event("change")); }}""")

    def search(self, words):
        self.js("document.getElementById('filter').focus(); document.activeElement.select()")
        self.browser.call("Input.insertText", text=words)

    def saved(self, name):
        return self.browser.download(lambda: self.click(f"[name='{name}']"))

    def rows(self, table="figures"):
        """Those on the page, by their headings."""
        headings, *rows = self.each(f"#{table}-table tr", "[...each.cells].map((cell) => cell.textContent)")
        return [dict(zip(headings, row, strict=True)) for row in rows]

    def chart(self, name, expression):
        return self.js(f"{{ const chart = Chart.getChart(document.getElementsByName({name!r})[0]); {expression} }}")

    def heading(self, name):
        return self.chart(name, "['title', 'subtitle'].flatMap((each) => chart.options.plugins[each].text).join(' ')")

    def plotted(self, name):
        return self.chart(name, "chart.data.datasets.map(({ label, data }) => ({ label, data }))")

    def bars(self, name):
        """The value and the pixels of each."""
        return self.chart(name, """chart.getSortedVisibleDatasetMetas().filter((meta) => meta.type === "bar")
            .flatMap(({ data, index }) => data.map(({ base, x }, place) =>
                ({ value: chart.data.datasets[index].data[place].x, left: base, right: x })))""")
