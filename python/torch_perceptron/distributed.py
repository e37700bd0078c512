"""Training on several machines, each with its own shard of the rows."""

import torch
import torch.distributed as dist
from torch import Tensor

from .modules import History, Perceptron


def fit_distributed(
    model: Perceptron,
    x: Tensor,
    y: Tensor,
    *,
    max_epochs: int = 100,
    seed: int = 0,
    group: dist.ProcessGroup | None = None,
) -> History:
    """Iterative parameter mixing (McDonald, Hall and Mann, 2010). Call it on every worker.

    In each epoch every worker passes over its shard, and then all take the mean of their weights.
    It stops after an epoch in which no worker made a mistake. All start from the first worker's
    weights, and end with the same ones. If a worker fails or dies, the others raise, and each is
    left with the weights of the last whole epoch.
    """
    if model.variant == "pocket":
        raise ValueError("a pocket is scored on all the rows, so it cannot be mixed across shards")
    state = model.state_dict()
    for tensor in state.values():
        dist.broadcast(tensor, group_src=0, group=group)
    weights = [tensor for tensor in state.values() if tensor.is_floating_point()]

    mistakes: list[int] = []
    while len(mistakes) < max_epochs and mistakes[-1:] != [0]:
        before = {name: tensor.clone() for name, tensor in state.items()}
        try:
            mistakes.append(_pass_over_shards(model, x, y, seed, group))
            _mix(weights, group, only_copy=mistakes[-1] == 0)
        except Exception:
            model.load_state_dict(before)
            raise
    return History("converged" if mistakes[-1:] == [0] else "epoch_limit", mistakes)


def _pass_over_shards(
    model: Perceptron, x: Tensor, y: Tensor, seed: int, group: dist.ProcessGroup | None
) -> int:
    """Returns the mistakes of all workers. They also learn of a failure, so that none waits."""
    failure = None
    own = 0
    try:
        own = model.fit(x, y, max_epochs=1, seed=seed + dist.get_rank(group)).updates
    except Exception as error:
        failure = error
    totals = torch.tensor([own, failure is not None], device=model.weight.device)
    dist.all_reduce(totals, group=group)
    if totals[1] > 0:
        raise failure or RuntimeError("another worker failed on its shard")
    return int(totals[0])


def _mix(weights: list[Tensor], group: dist.ProcessGroup | None, only_copy: bool) -> None:
    """After a clean epoch they agree already, and rounding in a mean could undo the separation."""
    for tensor in weights:
        if only_copy:
            dist.broadcast(tensor, group_src=0, group=group)
        else:
            dist.all_reduce(tensor, group=group)
            tensor /= dist.get_world_size(group)
