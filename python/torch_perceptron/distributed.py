"""Training on several machines, each with its own shard of the rows."""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from ._library import as_tensor
from .classifier import Classifier, Epoch, History
from .linear import LinearSVM, LogisticRegression, Perceptron
from .nonlinear import BackpropNetwork, MultilayerPerceptron

# Networks that train apart for longer than about this many rows no longer average well.
_ROWS_BETWEEN_MIXES = 1000


def fit_distributed(
    model: Classifier,
    x: Any,
    y: Any,
    *,
    max_epochs: int = 100,
    seed: int = 0,
    group: dist.ProcessGroup | None = None,
) -> History:
    """Iterative parameter mixing (McDonald, Hall and Mann, 2010). Call it on every worker.

    In each round every worker trains on its shard, and then all take the mean of their weights. A
    round is an epoch, or for a network a part of one. A perceptron stops after an epoch with no
    mistake anywhere. All start from the first worker's weights, and end with the same ones. If a
    worker fails, the others raise, and each is left with the weights of the last whole round.
    """
    by_mistakes = isinstance(model, Perceptron)
    network = isinstance(model, MultilayerPerceptron | BackpropNetwork) and bool(model.layers)
    descends = (
        isinstance(model, LogisticRegression | LinearSVM) and model.options["solver"] == "sgd"
    )
    if not (network or descends or (by_mistakes and model.options["variant"] != "pocket")):
        raise ValueError(
            "only weights that are trained by steps can be mixed across shards. Use a plain or "
            'averaged Perceptron, a network that is not binary, or solver="sgd".'
        )
    x, y = model._input(x), as_tensor(y)
    device = next(model.parameters()).device
    rank, workers = dist.get_rank(group), dist.get_world_size(group)
    shards = torch.zeros(workers, dtype=torch.int64, device=device)
    shards[rank] = len(x)
    dist.all_reduce(shards, group=group)
    if shards.min() == 0:
        raise ValueError("a worker has no rows.")
    fraction = len(x) / int(shards.sum())
    parts = 1
    if network and x.layout == torch.strided:
        parts = max(
            1, min(math.ceil(int(shards.max()) / _ROWS_BETWEEN_MIXES), int(shards.min()) // 2)
        )
    _mix(model, group, None)
    if network:  # By its seed, a network knows that its first layer still has the random start.
        dist.broadcast(model.get_buffer("seed"), group_src=0, group=group)

    mistakes: list[int] = []
    shuffler = torch.Generator().manual_seed(seed + rank)
    while len(mistakes) < max_epochs and not (by_mistakes and mistakes[-1:] == [0]):
        chosen: Any = (
            torch.randperm(len(x), generator=shuffler).tensor_split(parts) if parts > 1 else [None]
        )
        updates = 0
        for part, rows in enumerate(chosen):
            options: dict[str, Any] = {"seed": seed + rank, "max_epochs": 1}
            if not by_mistakes:  # The rounds are the epochs of one schedule.
                options.update(
                    max_epochs=max_epochs * parts,
                    initial_epoch=len(mistakes) * parts + part,
                    callbacks=[_stop],
                )
            data = (x, y) if rows is None else (x[rows], y[rows])
            with _standing_for_all(model, fraction) if descends else contextlib.nullcontext():
                updates += _round(
                    model, data, options, group, 1 / workers if by_mistakes else fraction
                )
        mistakes.append(updates)
    if not by_mistakes:
        return History("schedule_end", mistakes)
    return History("converged" if mistakes[-1:] == [0] else "epoch_limit", mistakes)


@contextlib.contextmanager
def _standing_for_all(model: Any, fraction: float) -> Iterator[None]:
    """A shard's loss is weighed against the one penalty as the loss of all the rows would be."""
    whole = model.C
    model.C = whole / fraction
    try:
        yield
    finally:
        model.C = whole


def _stop(epoch: Epoch) -> None:
    epoch.stop = True


def _round(
    model: Classifier,
    data: tuple[Tensor, Tensor],
    options: dict[str, Any],
    group: dist.ProcessGroup | None,
    fraction: float,
) -> int:
    """Returns the updates of all workers. They also learn of a failure, so that none waits."""
    before = {name: tensor.clone() for name, tensor in model.state_dict().items()}
    failure, own = None, 0
    try:
        own = model.fit(*data, progress=False, **options).updates
    except Exception as error:
        failure = error
    try:
        totals = torch.tensor([own, failure is not None], device=next(model.parameters()).device)
        dist.all_reduce(totals, group=group)
        if totals[1] > 0:
            raise failure or RuntimeError("another worker failed on its shard")
        # After a clean epoch perceptrons agree, and rounding in a mean could undo the separation.
        _mix(model, group, None if isinstance(model, Perceptron) and totals[0] == 0 else fraction)
    except Exception:
        model.load_state_dict(before)
        raise
    return int(totals[0])


def _mix(model: Classifier, group: dist.ProcessGroup | None, fraction: float | None) -> None:
    """To the mean in which this worker has that fraction, or with None to the first worker's."""
    tensors = [tensor for tensor in model.state_dict().values() if tensor.is_floating_point()]
    flat = torch.cat([tensor.flatten() for tensor in tensors])
    if fraction is None:
        dist.broadcast(flat, group_src=0, group=group)
    else:
        dist.all_reduce(flat.mul_(fraction), group=group)
    for tensor, values in zip(tensors, flat.split([t.numel() for t in tensors]), strict=True):
        tensor.copy_(values.view_as(tensor))
