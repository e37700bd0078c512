"""Loads the C++ operators, and gives torch.compile their shapes."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor

torch.ops.load_library(str(next(Path(__file__).parent.glob("libperceptron_nn.*"))))
ops = torch.ops.perceptron


def version() -> str:
    """Our version, LibTorch's, and the instruction set in use."""
    return str(ops.version())


def _classes_shape(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return weight.new_empty(x.shape[:-1], dtype=torch.int64)


def _count_shape(*arguments: Any) -> Tensor:
    return torch.empty((), dtype=torch.int64)


def _history_shape(*arguments: Any) -> tuple[Tensor, Tensor]:
    epochs = torch.library.get_ctx().new_dynamic_size()
    return torch.empty(epochs, dtype=torch.int64), _count_shape()


torch.library.register_fake("perceptron::predict", _classes_shape)
torch.library.register_fake("perceptron::apply_error", lambda *arguments: None)
for _family in ("perceptron", "baseline"):
    torch.library.register_fake(f"perceptron::update_{_family}", _count_shape)
    torch.library.register_fake(f"perceptron::fit_{_family}", _history_shape)
