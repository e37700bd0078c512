"""Sign networks against the same networks in eager PyTorch, with autograd and Adam."""

import gzip
import json
import os
import time
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from commands import ours
from measure import Run, Table
from torch import Tensor, nn

FASHION = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist
BATCH = 100
# Adam's first rate: the best of 0.001, 0.003, 0.01 and 0.03 on the last 10,000 training rows.
RATE = 0.003
PEER_EPOCHS = 3
MOST_EPOCHS = 5


class StraightThrough(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scores: Tensor) -> Tensor:
        ctx.save_for_backward(scores)
        return scores.sign()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        return torch.ops.aten.hardtanh_backward(gradient, ctx.saved_tensors[0], -1, 1)


class Sign(nn.Module):
    def forward(self, scores: Tensor) -> Tensor:
        return cast(Tensor, StraightThrough.apply(scores))


def eager_network(hidden: str) -> nn.Module:
    layers: list[nn.Module] = []
    channels, side = 1, 28
    for word in hidden.split("+"):
        units = int(word.removeprefix("conv"))
        if word.startswith("conv"):
            layers += [nn.Conv2d(channels, units, 3, padding=1, bias=False), nn.MaxPool2d(2)]
            layers += [nn.BatchNorm2d(units), Sign()]
            side //= 2
        else:
            layers += [nn.Flatten(), nn.Linear(channels * side**2, units, bias=False)]
            layers += [nn.BatchNorm1d(units), Sign()]
            side = 1
        channels = units
    network: Any = nn.Sequential(*layers, nn.Linear(channels, 10))
    return cast(nn.Module, network.to(memory_format=torch.channels_last))


def read(part: str, folder: Path = FASHION) -> tuple[Tensor, Tensor]:
    def values(kind: str, header: int) -> Tensor:
        contents = gzip.decompress((folder / f"{part}-{kind}-ubyte.gz").read_bytes())
        return torch.from_numpy(np.frombuffer(contents, np.uint8, offset=header).copy())

    return values("images-idx3", 16).view(-1, 1, 28, 28) / 255, values("labels-idx1", 8).long()


def train_eager(
    hidden: str, epochs: int, train: tuple[Tensor, Tensor], test: tuple[Tensor, Tensor], rate: float
) -> Run:
    torch.manual_seed(0)
    x, y = train
    network = eager_network(hidden).to(x.device)
    adam = torch.optim.Adam(network.parameters(), rate, fused=True)
    decay = torch.optim.lr_scheduler.LinearLR(adam, 1, 0, epochs * len(y) // BATCH)
    start = time.perf_counter()
    for _ in range(epochs):
        for batch in torch.randperm(len(y), device=x.device).split(BATCH):
            adam.zero_grad()
            nn.functional.cross_entropy(network(x.index_select(0, batch)), y[batch]).backward()
            adam.step()
            decay.step()
    next(network.parameters()).cpu()  # waits for a GPU
    seconds = time.perf_counter() - start
    network.eval()
    with torch.no_grad():
        predicted = torch.cat([network(block).argmax(1) for block in test[0].split(500)])
    return Run(seconds, 0, quality=float((predicted == test[1]).double().mean()))


def train_ours(files: list[Path], model: str) -> Run:
    trained = ours("train", files[0], "--model", model, "-o", "model", "--json", once=True)
    scored = ours("evaluate", "model", files[1], "--json", once=True)
    seconds = json.loads(trained.result)["model"]["fit_seconds"]
    return Run(seconds, 0, quality=json.loads(scored.result)["accuracy"])


def race(name: str, folder: Path, shapes: tuple[str, ...]) -> None:
    """Training alone is timed, once. Ours gets epochs until it is as accurate as the peer."""
    table = Table(f"Sign networks on {name} against eager PyTorch; quality is test accuracy")
    train, test = read("train", folder), read("t10k", folder)
    files = [folder / f"{part}-images-idx3-ubyte.gz" for part in ("train", "t10k")]
    for hidden in shapes:
        peer = train_eager(hidden, PEER_EPOCHS, train, test, RATE)
        for epochs in range(2, MOST_EPOCHS + 1):
            mine = train_ours(files, f"multilayer:hidden={hidden}:epochs={epochs}")
            if not mine.is_behind(peer, slack=0):
                break
        table.add(f"{hidden}, {epochs} epochs against {PEER_EPOCHS}", mine, peer, slack=0)


def networks(shrink: int) -> None:
    shapes = ("128+128", "1024", "conv32+conv64+256")
    untuned = ("300+200+100", "conv8+conv24+64")
    race("Fashion-MNIST", FASHION, shapes + untuned)
    if public := os.environ.get("PERCEPTRON_TEST_DATA"):
        race("MNIST", Path(public, "mnist"), shapes)
