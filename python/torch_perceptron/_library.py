"""Loads the binding, and turns Python's values into those that it takes."""

import contextlib
import importlib
import json
import operator
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ._built import TORCH

if torch.__version__.partition("+")[0] != TORCH.partition("+")[0]:
    raise ImportError(
        f"torch_perceptron was built against torch {TORCH}, but this is {torch.__version__}. "
        "Install that version, or build torch_perceptron again."
    )
native: Any = importlib.import_module("._native", __package__)

Progress = bool | Callable[[int, int], object] | None


def as_text(value: object) -> str:
    """An option's value as the command line spells it."""
    if isinstance(value, np.ndarray | np.generic | Tensor):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return "+".join(map(as_text, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def from_text(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text or None


def whole(value: Any, name: str) -> int:
    """A whole number from 0."""
    if not hasattr(value, "__index__") or not 0 <= value < 2**64:
        raise ValueError(f"{name} must be a whole number from 0, but got {value!r}.")
    return operator.index(value)


def as_tensor(values: Any, like: Tensor | None = None) -> Tensor:
    """A tensor as it is. An array, a list or a SciPy matrix gets the dtype and device of `like`."""
    if isinstance(values, Tensor):
        return values
    if hasattr(values, "tocsr"):
        rows = values.tocsr()
        if not rows.has_canonical_format:
            rows = rows.copy()
            rows.sum_duplicates()
        parts = (as_tensor(part) for part in (rows.indptr, rows.indices, rows.data))
        tensor: Tensor = native.csr_matrix(*parts, rows.shape[1])
    else:
        array = np.asarray(values)
        if array.dtype.kind not in "biuf":
            raise TypeError(
                f"expected numbers, but got {type(values).__name__} of {array.dtype}. "
                "For words, categories and class names, use `train` or the estimators in "
                "torch_perceptron.sklearn."
            )
        unsigned = array.dtype.kind == "u" and array.itemsize > 1
        array = array.astype(np.int64 if unsigned else array.dtype.newbyteorder("="), copy=False)
        shareable = array.flags.writeable and min(array.strides, default=0) >= 0
        tensor = torch.from_numpy(array if shareable else array.copy())
    if like is None:
        return tensor
    return tensor.to(like.device, like.dtype if tensor.is_floating_point() else None)


@contextlib.contextmanager
def showing(progress: Progress, label: str) -> Iterator[Callable[[int, int], object] | None]:
    """By default, a job that takes over a second shows a line in a terminal or a notebook."""
    if progress is None:
        progress = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    if progress is not True:
        yield progress or None
        return
    start, line = time.monotonic(), ""

    def show(done: int, total: int) -> None:
        nonlocal line
        seconds = int(time.monotonic() - start)
        text = f"{label}: {done} of {total}, {seconds} s" if total else f"{label}: {seconds} s"
        if seconds > 0 and text != line:
            print("\r" + (line := text), end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if line:
            print("\r" + " " * len(line), end="\r", file=sys.stderr, flush=True)
