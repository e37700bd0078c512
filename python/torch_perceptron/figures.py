"""Figures, which show themselves in a notebook."""

import functools
import os
from pathlib import Path
from typing import Any

import torch

from ._library import as_tensor, native
from .classifier import Classifier


@functools.cache
def load_fonts() -> None:
    """The wheel's copy of Fontconfig reads its settings once, from where this variable points."""
    before = os.environ.get("FONTCONFIG_FILE")
    os.environ["FONTCONFIG_FILE"] = before or str(Path(__file__).parent / "fonts/fonts.conf")
    native.plane_figure(torch.eye(2, device="cpu"), torch.arange(2, device="cpu"), "", []).png()
    if before is None:
        del os.environ["FONTCONFIG_FILE"]


class Figure:
    def __init__(self, figure: Any) -> None:
        load_fonts()
        self._figure = figure

    def save(self, path: str | os.PathLike[str]) -> None:
        """As PNG, SVG or PDF, by the extension."""
        self._figure.save(Path(path))

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        png: bytes = self._figure.png()
        return png, {"width": int.from_bytes(png[16:20]) // 2}  # It has two pixels to a point.


def plot(
    x: Any, y: Any, models: Classifier | dict[str, Classifier] | None = None, *, title: str = ""
) -> Figure:
    """Rows of two features by class, and each model's boundary."""
    named = {type(models).__name__: models} if isinstance(models, Classifier) else models or {}
    shells = [(str(name), model._lent()[0]) for name, model in named.items()]
    return Figure(native.plane_figure(as_tensor(x).detach(), as_tensor(y).flatten(), title, shells))
