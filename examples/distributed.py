"""One perceptron, trained by several workers that each hold a shard of the rows.

torchrun --nproc-per-node 2 --master-addr 127.0.0.1 examples/distributed.py
"""

import torch
import torch.distributed as dist
from torch_perceptron import Perceptron, fit_distributed


def make_shard(rank: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Rows on either side of one hyperplane. Later workers get more of them."""
    x = torch.randn(1000 * (rank + 1), 20, generator=torch.Generator().manual_seed(rank))
    distance = x.sum(dim=1) / 20**0.5
    clear = distance.abs() > 0.1
    return x[clear], distance[clear] > 0


def main() -> None:
    dist.init_process_group("gloo")
    x, y = make_shard(dist.get_rank())
    model = Perceptron(20)
    history = fit_distributed(model, x, y, max_epochs=1000)
    print(
        f"worker {dist.get_rank()}: {len(x)} rows, {history.stop} after {history.epochs} epochs, "
        f"{int((model.predict(x) != y).sum())} wrong, sum of weights {model.weight.sum():.6f}\n",
        end="",  # One write, so that the workers' lines do not mix.
    )
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
