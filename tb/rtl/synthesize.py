#!/usr/bin/env python3
"""Synthesizes the array for a 7-series FPGA with Yosys.

With --size it prints what that array takes. Without, it synthesizes four sizes and prints the
coefficients for the `fabric:` section of a board file.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

RTL_DIR = Path(__file__).resolve().parent

# From 4 on, each further row or column is skewed by shift-register LUTs, and so costs the same (up to 33).
SMALL_SIDE, LARGE_SIDE = 4, 12


@dataclass(frozen=True)
class Usage:
    dsp: int
    lut: int  # as logic or as shift registers
    ff: int


def parse_usage(statistics: str) -> Usage:
    """Reads the totals that end the output of Yosys's `stat`."""
    totals = statistics.rpartition("Number of cells:")[2]

    def count(cell_pattern: str) -> int:
        return sum(int(n) for n in re.findall(rf"^\s+(?:{cell_pattern})\s+(\d+)$", totals, re.MULTILINE))

    return Usage(dsp=count("DSP48E1"), lut=count(r"LUT\d|INV|SRL\w+"), ff=count(r"FD\w+"))


def synthesize(rows: int, cols: int, a_bits: int = 16, b_bits: int = 16) -> Usage:
    """Keeps the hierarchy, so each kind of block is mapped once, however many the array has."""
    sizes = f"-set ROWS {rows} -set COLS {cols} -set A_BITS {a_bits} -set B_BITS {b_bits}"
    script = f"chparam {sizes} $abstract\\macc_array; synth_xilinx -top macc_array -noiopad -noclkbuf; tee -o stat stat"
    sources = sorted(RTL_DIR.glob("*.sv"))
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["yosys", "-q", "-f", "verilog -sv -defer", "-p", script, *sources], cwd=scratch, check=True)
        return parse_usage((Path(scratch) / "stat").read_text())


def fit_coefficients() -> dict[str, float]:
    """Solves count = per_cell R C + per_column C + per_row R + shared on the corners of a square of sizes."""
    low, high = SMALL_SIDE, LARGE_SIDE
    corners = [synthesize(rows, cols) for rows, cols in [(low, low), (high, low), (low, high), (high, high)]]
    coefficients = {}
    for kind in ["lut", "ff"]:
        small, tall, wide, large = (getattr(usage, kind) for usage in corners)
        per_cell = (large - tall - wide + small) / (high - low) ** 2
        per_column = (wide - small) / (high - low) - per_cell * low
        per_row = (tall - small) / (high - low) - per_cell * low
        coefficients[f"{kind}_per_cell"] = per_cell
        coefficients[f"{kind}_per_column"] = per_column
        coefficients[f"{kind}_per_row"] = per_row
        coefficients[f"# {kind}_shared"] = small - per_cell * low * low - (per_column + per_row) * low
    return coefficients


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not positive")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description="Synthesizes the array for a 7-series FPGA with Yosys.")
    parser.add_argument("--size", nargs=2, type=positive, metavar=("ROWS", "COLS"), help="print what this array takes")
    parser.add_argument("--bits", nargs=2, type=positive, metavar=("A", "B"), help="its operands (default: 16 16)")
    arguments = parser.parse_args()
    if arguments.bits and not arguments.size:
        parser.error("--bits needs --size")
    try:
        if arguments.size:
            usage = synthesize(*arguments.size, *(arguments.bits or []))
            print(f"dsp: {usage.dsp}\nlut: {usage.lut}\nff: {usage.ff}")
        else:
            for key, value in fit_coefficients().items():
                print(f"{key}: {round(value)}")
    except FileNotFoundError:
        sys.exit("error: yosys is not on the PATH; install the package yosys")
    except subprocess.CalledProcessError:
        sys.exit("error: yosys failed; its message is above")


if __name__ == "__main__":
    main()
