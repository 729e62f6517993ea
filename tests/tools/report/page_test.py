"""Opens reports in headless Chromium, and checks what is drawn against the results' JSON. FXSIM names the program."""

import csv
import io
import json
import os
import random
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from browser import Browser

ODD_NAMES = ["</script><b>", "=1+1", 'a|b,"c"', "__proto__"]
FIGURE_SVG = Path(__file__).resolve().parents[3] / "tools/report/figure_svg.sh"
SWEEP = """
command: train
workload: mnist-cnn
data: .
set: {epochs: 3, batch: 20}
points:
  - {label: float, rounding: float, reference: {test_error_pct: 7.5, note: invented}}
  - {label: "=1+1", fl: 14}
  - {label: "</script><b>", fl: 12}
seeds: [1, 2]
"""


def write_mnist(folder: Path) -> None:
    """Each class lights up two rows, faintly, in noise."""
    noise = random.Random(1)
    for prefix in ("train", "t10k"):
        labels = [sample % 10 for sample in range(100)]
        pixels = [noise.randrange(160) + 90 * (at // 56 == label + 2) for label in labels for at in range(784)]
        (folder / f"{prefix}-images-idx3-ubyte").write_bytes(struct.pack(">4i", 0x803, 100, 28, 28) + bytes(pixels))
        (folder / f"{prefix}-labels-idx1-ubyte").write_bytes(struct.pack(">2i", 0x801, 100) + bytes(labels))


class PageTest(unittest.TestCase):
    folder: Path
    browser: Browser
    sweep: Any
    result: Any

    @classmethod
    def fxsim(cls, *arguments: str) -> None:
        subprocess.run([os.environ["FXSIM"], *arguments], cwd=cls.folder, check=True, stdout=subprocess.DEVNULL)

    @classmethod
    def load(cls, name: str) -> Any:
        return json.loads((cls.folder / name).read_text(encoding="utf-8"))

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        write_mnist(cls.folder)
        (cls.folder / "sweep.yaml").write_text(SWEEP)
        cls.fxsim("sweep", "sweep.yaml", "--out", "sweep")
        cls.fxsim("report", "sweep", "--out", "sweep.html")
        cls.sweep = cls.load("sweep/results.json")

        cls.result = cls.load(f"sweep/{cls.sweep['points'][2]['folder']}/result.json")
        names = dict(zip(["conv1", "conv2", "fc1", "fc2"], ODD_NAMES, strict=True))
        for part in cls.result["layers"]:
            part["name"] = names.get(part["name"], part["name"])
        for tensor in cls.result["tensors"]:
            tensor["layer"] = names.get(tensor["layer"], tensor["layer"])
        (cls.folder / "run.json").write_text(json.dumps(cls.result))
        cls.fxsim("report", "run.json", "--out", "run.html")
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def each(self, selector: str, expression: str) -> Any:
        return self.browser.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => {expression})")

    def centres(self, selector: str) -> Any:
        return self.each(selector, "(b => [b.x + b.width / 2, b.y + b.height / 2])(e.getBoundingClientRect())")

    def read_off(self, figure: str, axis: int, marks: str) -> list[float]:
        """The values of marks along an axis (0 across, 1 up), from their pixels and its grid lines and labels."""
        pixels = [centre[axis] for centre in self.centres(f"#{figure} {marks}")]
        axes = self.each(
            f"#{figure} .role-axis",
            """({title: e.querySelector('.role-axis-title')?.textContent,
                 ticks: [...e.querySelectorAll('.role-axis-label text')].map(t => t.textContent),
                 lines: [...e.querySelectorAll('.role-axis-grid line')]
                     .map(line => line.getBoundingClientRect().toJSON())})""",
        )
        lines = next(a["lines"] for a in axes if a["lines"] and a["lines"][0][("width", "height")[axis]] == 0)
        named = [a for a in axes if a["title"]][axis]
        low, high = (
            float(named["ticks"][end].replace(",", "").replace("k", "e3").replace("M", "e6")) for end in (0, -1)
        )
        first, last = (lines[end]["xy"[axis]] for end in (0, -1))
        shares = [(pixel - first) / (last - first) for pixel in pixels]
        if named["title"].endswith("log scale"):
            return [low * (high / low) ** share for share in shares]
        return [low + (high - low) * share for share in shares]

    def assert_close(self, drawn: list[float], expected: list[float], floor: float = 0) -> None:
        """Grid lines are rounded to whole pixels."""
        self.assertGreater(len(expected), 0)
        for seen, value in zip(drawn, expected, strict=True):
            self.assertAlmostEqual(seen, value, delta=0.02 * value + floor)

    def test_every_figure_is_drawn_without_error_or_request_at_any_width(self) -> None:
        for name in ("run.html", "sweep.html"):
            for width_px in (1280, 360):
                with self.subTest(name=name, width_px=width_px):
                    self.browser.open(self.folder / name, width_px)
                    self.each("details", "e.open = true")
                    self.browser.evaluate("new Promise(done => setTimeout(() => requestAnimationFrame(done)))")
                    marks = self.each("figure", "e.querySelectorAll('.role-mark path').length")
                    self.assertGreaterEqual(len(marks), 10)
                    self.assertNotIn(0, marks)
                    self.assertLessEqual(self.browser.evaluate("document.documentElement.scrollWidth"), width_px)
                    self.assertEqual(self.each("b", "e.outerHTML"), [])
                    self.assertEqual(self.browser.complaints(), [])
                    self.assertEqual(self.browser.requests(), [(self.folder / name).as_uri()])

    def test_an_error_or_a_request_would_be_noticed(self) -> None:
        page = self.folder / "faulty.html"
        page.write_text("<script>const drawn = 0; missing();</script><img src='absent.png'>")
        self.browser.open(page)
        self.assertIn("missing is not defined", str(self.browser.complaints()))
        self.assertIn((self.folder / "absent.png").as_uri(), self.browser.requests())

    def test_curves_are_the_means_over_seeds_beside_the_published_figure(self) -> None:
        self.browser.open(self.folder / "sweep.html")
        means = []
        for group in self.sweep["groups"]:
            runs = [self.load(f"sweep/{self.sweep['points'][i]['folder']}/result.json") for i in group["points"]]
            means += [sum(run["epochs"][epoch]["test_error_pct"] for run in runs) / 2 for epoch in range(3)]
        self.assert_close(self.read_off("test-error", 1, ".role-mark.mark-symbol path"), means, floor=0.3)
        self.assert_close(self.read_off("test-error", 1, ".role-mark.mark-rule line"), [7.5], floor=0.3)

    def test_roofline_places_each_product(self) -> None:
        self.browser.open(self.folder / "run.html")
        products = [part for part in self.result["layers"] if part["useful_ops"] > 0]
        marks = ".role-mark.mark-symbol path"
        intensities = sorted(part["useful_ops"] / part["dram_bytes"] for part in products)
        self.assert_close(sorted(self.read_off("roofline", 0, marks)), intensities)
        self.assert_close(sorted(self.read_off("roofline", 1, marks)), sorted(part["gops"] for part in products))

    def test_bars_are_as_long_as_their_values(self) -> None:
        self.browser.open(self.folder / "run.html")
        cycles = [count for part in self.result["layers"] for count in part["cycles_by_cause"].values() if count > 0]
        efficiencies = [self.result["hardware"]["gops_per_watt"], 37, 5 - 1]
        for figure, values in (("layers", cycles), ("efficiency-compared", efficiencies)):
            widths = self.each(f"#{figure} .role-mark.mark-rect path", "e.getBBox().width")
            self.assert_close([width * max(values) / max(widths) for width in widths], values, max(values) / 1e4)

    def test_tooltip_shows_the_row_as_text(self) -> None:
        self.browser.open(self.folder / "run.html")
        self.browser.hover("#lost .role-mark.mark-rect path")
        layer, _, lost_pct, _ = self.each("#tooltip:not([hidden]) strong", "e.textContent")
        self.assertEqual(layer, ODD_NAMES[0])
        self.assertAlmostEqual(float(lost_pct), self.result["tensors"][0]["lost_pct"], delta=0.01)

    def test_csv_has_the_values_and_no_formula(self) -> None:
        self.browser.open(self.folder / "run.html")
        rows = list(csv.reader(io.StringIO(self.browser.download("#lost button:last-of-type", "lost.csv"))))
        expected = [(t["layer"].replace("=", "'="), t["tensor"], t["lost_pct"]) for t in self.result["tensors"]]
        self.assertEqual([(row[0], row[1], float(row[2])) for row in rows[1:]], expected)

    def test_svg_is_well_formed_from_the_button_and_from_the_command_line(self) -> None:
        self.browser.open(self.folder / "run.html")
        downloaded = self.browser.download("#lost button", "lost.svg")
        printed = subprocess.check_output([FIGURE_SVG, self.folder / "run.html", "lost"], encoding="utf-8")
        for svg in (downloaded, printed):
            texts = {text.text for text in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")}
            self.assertLessEqual(set(ODD_NAMES), texts)


if __name__ == "__main__":
    unittest.main()
