"""Small calls from Python, where the overhead is nearly all, and a rule written in Python."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torch_perceptron as tp
from measure import Table, call
from torch import Tensor, nn

CALLS = 2000


def by_hand(weight: Tensor, bias: Tensor, x: Tensor, y: Tensor) -> int:
    wrong = y * torch.addmm(bias, x, weight.T) <= 0
    error = y * wrong / len(x)
    weight.addmm_(error.T, x)
    bias.add_(error.sum(0))
    return int(wrong.sum())


def repeat(job: Callable[[], object]) -> None:
    for _ in range(CALLS):
        job()


def backward(feedback: Any) -> Any:
    return (feedback.next_error @ feedback.next_weight) * (feedback.scores.abs() < 1)


def calls(shrink: int) -> None:
    table = Table(f"{CALLS} calls on 100 features, against plain PyTorch")
    layer, linear = tp.Perceptron(100), nn.Linear(100, 1).requires_grad_(False)
    for rows in (1, 32):
        x, y = torch.randn(rows, 100), torch.randn(rows, 1).sign()
        for name, ours, peer in (
            ("forward", partial(layer, x), lambda x=x: linear(x).sign()),
            (
                "update",
                partial(layer.update, x, y),
                partial(by_hand, linear.weight, linear.bias, x, y),
            ),
        ):
            runs = (call(partial(repeat, job)) for job in (ours, peer))
            table.add(f"{name}, a batch of {rows}", *runs)

    table = Table("One epoch of 784-512-10 with a rule in Python, against the same rule in C++")
    x, y = torch.rand(30_000 // shrink, 784), torch.arange(30_000 // shrink) % 10
    networks = (
        tp.MultilayerPerceptron(784, 10, hidden=512, rule=r) for r in (backward, "backward")
    )
    table.add("backward", *(call(partial(network.fit, x, y, max_epochs=1)) for network in networks))
