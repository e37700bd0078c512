"""Loads the C++ operators, and gives torch.compile their shapes and autograd their gradient."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor

torch.ops.load_library(str(next(Path(__file__).parent.glob("libperceptron_nn.*"))))
ops = torch.ops.perceptron


def version() -> str:
    """Our version, LibTorch's, and the instruction set in use."""
    return str(ops.version())


def _scores_shape(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return weight.new_empty((*x.shape[:-1], weight.shape[0]))


def _count_shape(*arguments: Any) -> Tensor:
    return torch.empty((), dtype=torch.int64)


def _history_shape(*arguments: Any) -> tuple[Tensor, Tensor]:
    epochs = torch.library.get_ctx().new_dynamic_size()
    return torch.empty(epochs, dtype=torch.int64), _count_shape()


def _keep_weight(ctx: Any, inputs: tuple[Tensor, Tensor, Tensor], output: Tensor) -> None:
    # A copy, so that an update between forward and backward cannot spoil the gradient.
    ctx.save_for_backward(inputs[1].clone())


def _scores_gradient(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
    return gradient @ ctx.saved_tensors[0], None, None


torch.library.register_fake("perceptron::scores", _scores_shape)
torch.library.register_fake("perceptron::update", _count_shape)
torch.library.register_fake("perceptron::apply_error", lambda *arguments: None)
for _name in ("fit_perceptron", "fit_logistic", "fit_svm"):
    torch.library.register_fake(f"perceptron::{_name}", _history_shape)
torch.library.register_autograd("perceptron::scores", _scores_gradient, setup_context=_keep_weight)
