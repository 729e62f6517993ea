"""Measures fxsim beside PyTorch and sgemm, in turns, and prints the tables of docs/performance.md."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent.parent / "build"
THREADS = (1, 2)
# Steps to a measurement: about a second of fxsim.
STEPS = {"mnist-dnn": 80, "mnist-cnn": 120, "cifar10-cnn": 7}
# PyTorch at its best: by default glibc hands each freed tensor back to the kernel, which can double a step.
KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(1 << 32), "MALLOC_MMAP_MAX_": "0"}


@dataclass
class Run:
    result: Any
    peak_mb: float

    @property
    def seconds(self) -> float:
        return float(self.result["simulator"]["seconds_per_step"])


def fxsim(*arguments: object) -> Run:
    command = [str(word) for word in (BUILD / "bin/fxsim", "train", *arguments, "--test-samples", 0, "--json")]
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=out, stderr=errors).pid, 0)
        out.seek(0)
        errors.seek(0)
        if status != 0:
            sys.exit(errors.read().strip())
        return Run(json.load(out), usage.ru_maxrss * 1024 / 1e6)


def medians(rounds: int, measurements: Sequence[Callable[[], float]]) -> list[float]:
    """Takes the measurements in turns, so that a change in the machine's speed touches all alike."""
    table = [[measure() for measure in measurements] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*table, strict=True)]


def print_header(title: str, *columns: str) -> None:
    print(f"\n{title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def prepared(workload: str, trained: bool) -> Path:
    """A run's folder at its first step or after an epoch. It is kept, since the epoch takes a while."""
    folder = BUILD / "benchmark" / f"{workload}-{'trained' if trained else 'fresh'}"
    fxsim(workload, "--out", folder, "--resume", *(["--epochs", 1] if trained else ["--steps", 0]))
    return folder


def step_from(folder: Path, threads: int, steps: int) -> float:
    done = json.loads((folder / "result.json").read_text())["steps"]
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(folder, Path(scratch) / "run")
        return fxsim("--out", copy, "--resume", "--epochs", 2, "--steps", done + steps, "--threads", threads).seconds


def pytorch_step(python: str | None, folder: Path, threads: int, steps: int) -> float:
    if python is None:
        return float("nan")
    command = [python, str(HERE / "pytorch_step.py"), str(folder / "result.json"), str(threads), str(steps)]
    return float(subprocess.check_output(command, env=os.environ | KEEP_MEMORY))


def compare_steps(python: str | None, workloads: Sequence[str], rounds: int) -> None:
    columns = ("fxsim ms", "PyTorch ms", "speed-up", "over 1 thread", "simulated s per s")
    print_header("A training step", "workload", "weights", "threads", *columns)
    for workload in workloads:
        simulated = fxsim(workload, "--steps", 1).result["hardware"]["seconds"]
        for trained in (False, True):
            folder = prepared(workload, trained)
            sides = (partial(step_from, folder), partial(pytorch_step, python, folder))
            times = medians(rounds, [partial(side, threads, STEPS[workload]) for threads in THREADS for side in sides])
            for threads, ours, theirs in zip(THREADS, times[::2], times[1::2], strict=True):
                peer = (f"{1e3 * theirs:.1f}", f"{theirs / ours:.2f}") if python else ("-", "-")
                rest = (f"{times[0] / ours:.2f}", f"{simulated / ours:.1f}")
                print_row(workload, "trained" if trained else "fresh", threads, f"{1e3 * ours:.1f}", *peer, *rest)


def kernel_rates(threads: int, core_type: str) -> dict[str, float]:
    environment = {key: value for key, value in os.environ.items() if not key.startswith("OPENBLAS_")}
    if core_type:
        environment["OPENBLAS_CORETYPE"] = core_type
    output = subprocess.check_output([BUILD / "tools/kernel_benchmark", str(threads)], env=environment)
    return dict(json.loads(output))


def compare_kernels(rounds: int) -> None:
    # An OpenBLAS older than the processor falls back to slow code, so it gets the best of the kernels that can run.
    flags = Path("/proc/cpuinfo").read_text().split()
    core_types = [""] + [name for flag, name in (("avx2", "Haswell"), ("avx512bw", "SkylakeX")) if flag in flags]
    core_type = max(core_types, key=lambda name: kernel_rates(1, name)["sgemm"])
    columns = (f"sgemm ({core_type or 'auto'})", "training operands", "ratio", "full-scale operands", "ratio")
    print_header("The kernel at 1000 x 1000 x 1000, in G MAC/s", "threads", *columns)
    for threads in THREADS:
        runs = [kernel_rates(threads, core_type) for _ in range(rounds)]
        sgemm, usual, full = (statistics.median(run[key] for run in runs) for key in runs[0])
        print_row(threads, f"{sgemm:.0f}", f"{usual:.0f}", f"{usual / sgemm:.2f}", f"{full:.0f}", f"{full / sgemm:.2f}")


def widened(config: Any, bits: int) -> list[str]:
    """Every format, with fractional bits added to make `bits`."""
    integer_bits = {key: int(text[1:].split(".")[0]) for key, text in config["formats"].items()}
    return [f"formats.{key}=Q{il}.{bits - il}" for key, il in integer_bits.items()]


def seconds_per_op(workload: str, threads: int, sets: Sequence[str], steps: int) -> float:
    run = fxsim(workload, "--threads", threads, "--steps", steps, *(f"--set={change}" for change in sets))
    return run.seconds * steps / float(run.result["hardware"]["useful_ops"])


def compare_variants(workloads: Sequence[str], rounds: int) -> None:
    names = ("20-bit words", "24-bit words", "batch 1000", "16 x 16", "128 x 128", "4 x 4")
    print_header("Time for each useful MAC, over the default's", "workload", "threads", *names)
    for workload in workloads:
        config = fxsim(workload, "--steps", 0).result["config"]
        arrays = ([f"array.rows={side}", f"array.cols={side}"] for side in (16, 128, 4))
        variants = [[], widened(config, 20), widened(config, 24), ["batch=1000"], *arrays]
        for threads in THREADS:
            steps = [max(3, STEPS[workload] // (20 if sets == ["batch=1000"] else 4)) for sets in variants]
            measures = [partial(seconds_per_op, workload, threads, *each) for each in zip(variants, steps, strict=True)]
            default, *others = medians(rounds, measures)
            print_row(workload, threads, *(f"{other / default:.2f}" for other in others))


def compare_memory(workloads: Sequence[str]) -> None:
    print_header("Peak memory in MB", "workload", "after 10 steps", "after 1,000")
    for workload in workloads:
        print_row(workload, *(f"{fxsim(workload, '--steps', steps).peak_mb:.0f}" for steps in (10, 1000)))


def find_pytorch(given: str | None) -> str | None:
    for python in [given] if given else [str(BUILD / "conda/pytorch-cpu/bin/python"), sys.executable]:
        if shutil.which(python) and subprocess.run([python, "-c", "import torch"], capture_output=True).returncode == 0:
            return python
    print("PyTorch was not found, so it is skipped: add --install-pytorch, or --python PATH.")
    return None


def main() -> None:
    parts = ["steps", "kernel", "variants", "memory"]
    parser = argparse.ArgumentParser(prog="tools/benchmark.sh [--install-pytorch]", description=__doc__)
    parser.add_argument("--python", help="an interpreter that has PyTorch")
    parser.add_argument("--rounds", type=int, default=3, help="measurements to each median (default 3)")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--workloads", nargs="+", choices=list(STEPS), default=list(STEPS))
    arguments = parser.parse_args()
    if "steps" in arguments.parts:
        compare_steps(find_pytorch(arguments.python), arguments.workloads, arguments.rounds)
    if "kernel" in arguments.parts:
        compare_kernels(arguments.rounds)
    if "variants" in arguments.parts:
        compare_variants(arguments.workloads, arguments.rounds)
    if "memory" in arguments.parts:
        compare_memory(arguments.workloads)


if __name__ == "__main__":
    main()
