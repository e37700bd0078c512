"""The GPU path. It needs a PyTorch built with CUDA."""

from typing import Any

import torch
from datasets import dense
from fitting import quality
from measure import Run, Table, call
from networks import RATE, read, train_eager
from torch_perceptron import make_model

EPOCHS = 3


def fit(name: str, x: torch.Tensor, y: torch.Tensor, outputs: int) -> Run:
    def job(model: Any) -> Any:
        model.fit(x, y, max_epochs=EPOCHS, progress=False)
        return model

    return call(job, lambda: (make_model(name, x.shape[1], outputs).to(x.device),))


def gpu(shrink: int, device: str = "cuda") -> None:
    if device == "cuda" and not torch.cuda.is_available():
        print("\n## GPU: there is none here")
        return
    table = Table("On the GPU: networks against eager PyTorch there, and logistic against our CPU")
    train, test = ((x.to(device), y.to(device)) for x, y in (read("train"), read("t10k")))
    for hidden in ("128+128", "1024", "conv32+conv64+256")[: 3 if shrink == 1 else 1]:
        train_eager(hidden, 1, test, test, RATE)  # The device's libraries set up.
        mine = fit(f"multilayer:hidden={hidden}:image=28x28", train[0].flatten(1), train[1], 10)
        mine.quality = float((mine.result.predict(test[0].flatten(1)) == test[1]).double().mean())
        table.add(hidden, mine, train_eager(hidden, EPOCHS, train, test, RATE), slack=0.002)

    x, y = dense(4_000_000 // shrink, 256)
    runs = [
        fit("logistic", torch.from_numpy(x).to(place), torch.from_numpy(y), 1)
        for place in (device, "cpu")
    ]
    for run in runs:
        run.quality = quality("logistic", run.result.weight.cpu(), run.result.bias.cpu(), x, y)
    table.add(f"logistic, {len(y)}×256", runs[0], runs[1], loss=True, slack=1e-6)
