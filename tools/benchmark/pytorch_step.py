"""Times float32 training steps of a built-in workload in PyTorch, and prints the median seconds.

usage: pytorch_step.py RESULT_JSON THREADS STEPS

RESULT_JSON is a run's, and gives the recipe and the data's folder; the weights are read from beside it.
"""

import gzip
import json
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

WARM_UP_STEPS = 3


def network(name: str) -> dict[str, Any]:
    """The layers, under fxsim's names where they have weights."""
    layers: dict[str, Any] = {}
    if name == "mnist-cnn":
        for i, (inputs, outputs) in enumerate([(1, 8), (8, 16)], 1):
            layers |= {f"conv{i}": nn.Conv2d(inputs, outputs, 5), f"r{i}": nn.ReLU(True), f"p{i}": nn.MaxPool2d(2)}
    if name == "cifar10-cnn":
        for i, inputs in enumerate([3, 64, 64], 1):
            pool = nn.MaxPool2d(3, 2, ceil_mode=True)
            layers |= {f"conv{i}": nn.Conv2d(inputs, 64, 5, padding=2), f"r{i}": nn.ReLU(True), f"p{i}": pool}
    layers["flatten"] = nn.Flatten()
    widths = {"mnist-dnn": [784, 1000, 1000, 10], "mnist-cnn": [256, 128, 10], "cifar10-cnn": [1024, 10]}[name]
    for i in range(1, len(widths)):
        layers[f"fc{i}"] = nn.Linear(widths[i - 1], widths[i])
        if i + 1 < len(widths):
            layers[f"relu{i}"] = nn.ReLU(True)
    return layers


def file_bytes(folder: Path, pattern: str) -> Any:
    raw = sorted(folder.rglob(pattern))[0].read_bytes()
    return np.frombuffer(gzip.decompress(raw) if raw.startswith(b"\x1f\x8b") else raw, np.uint8)


def samples(name: str, folder: Path) -> tuple[Any, Any]:
    if name == "cifar10-cnn":
        records = file_bytes(folder, "data_batch_1.bin*").reshape(-1, 3073)
        return records[:, 1:].reshape(-1, 3, 32, 32), records[:, 0]
    return file_bytes(folder, "train-images*")[16:].reshape(-1, 1, 28, 28), file_bytes(folder, "train-labels*")[8:]


def main(result_path: Path, threads: int, steps: int) -> None:
    config = json.loads(result_path.read_text())["config"]
    torch.set_flush_denormal(True)
    torch.set_num_threads(threads)
    model = nn.Sequential()
    for name, layer in network(config["workload"]).items():
        model.add_module(name, layer)
    weights = (result_path.parent / "weights").glob("*.npy")
    model.load_state_dict({path.stem: torch.from_numpy(np.load(path)) for path in weights})
    model = model.to(memory_format=torch.channels_last)
    rate = config["learning_rate"]["initial"]
    optimiser = torch.optim.SGD(model.parameters(), rate, config["momentum"], weight_decay=config["weight_decay"])

    images, labels = samples(config["workload"], Path(config["command"]["data"]))
    seconds = []
    for step in range(WARM_UP_STEPS + steps):
        chosen = np.arange(step * config["batch"], (step + 1) * config["batch"]) % len(labels)
        inputs = (torch.from_numpy(images[chosen]) / 255).contiguous(memory_format=torch.channels_last)
        targets = torch.from_numpy(labels[chosen]).long()
        start = time.perf_counter()
        optimiser.zero_grad()
        nn.functional.cross_entropy(model(inputs), targets).backward()
        optimiser.step()
        seconds.append(time.perf_counter() - start)
    print(statistics.median(seconds[WARM_UP_STEPS:]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
