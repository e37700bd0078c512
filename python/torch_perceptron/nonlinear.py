"""The kernel perceptron and the networks."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, cast

import torch
from torch import Tensor

from ._library import as_tensor, native
from ._module import cast_input, sign
from .classifier import Classifier
from .layers import ConvPerceptron
from .linear import Perceptron

Layer = Perceptron | ConvPerceptron


class KernelPerceptron(Classifier):
    """The perceptron rule in a kernel's feature space."""

    models: ClassVar = {"kernel": {}}

    gamma: Tensor
    """The one in use, which `fit` takes from the rows unless the keyword gave it."""
    support_rows: Tensor
    support_weights: Tensor

    def support(self) -> Tensor:
        """The support rows, dense or CSR."""
        return cast(Tensor, self._lent()[0].support())

    def decision_function(self, x: Tensor) -> Tensor:
        """The scores, [..., out_features]."""
        if not (torch.compiler.is_compiling() or torch.jit.is_tracing() or self.gamma.is_meta):  # type: ignore[attr-defined]
            return super().decision_function(x)  # in blocks, to bound its memory
        x, rows = cast_input(x, self.gamma), self.support_rows
        if len(rows) < len(self.support_weights):
            raise ValueError(
                "support rows that are kept sparse cannot be exported. Fit on dense rows."
            )
        if self.options["kernel"] == "rbf":
            x, rows = x - rows[:1].sum(0), rows - rows[:1]  # A near origin keeps the digits.
            squares = x.square().sum(-1, keepdim=True) + rows.square().sum(1) - 2 * x @ rows.T
            alike = (-self.gamma * squares.clamp(min=0)).exp()
        elif self.options["kernel"] == "linear":
            alike = x @ rows.T + 1
        else:
            alike = (self.gamma * (x @ rows.T) + 1) ** self.options["degree"]
        return alike @ self.support_weights


class _Network(Classifier):
    _activation: ClassVar[Callable[[Tensor], Tensor]]
    _depth = 0

    @property
    def layers(self) -> list[Layer]:
        """The hidden layers, and then the output."""
        return [getattr(self, f"layer{i}") for i in range(self._depth)]

    def decision_function(self, x: Tensor) -> Tensor:
        """The scores, [..., out_features]."""
        x = self._input(x)
        if x.layout != torch.strided or self._depth == 0:  # A binary network has only its bits.
            if torch.compiler.is_exporting() or torch.jit.is_tracing():  # type: ignore[attr-defined]
                raise ValueError(
                    "packed bits and sparse rows have no standard operators to export."
                )
            return super().decision_function(x)
        rows = x.reshape(-1, x.shape[-1])
        for i, layer in enumerate(self.layers):
            rows = type(self)._activation(rows) if i > 0 else rows
            rows = (
                layer.row_scores(rows)
                if isinstance(layer, ConvPerceptron)
                else layer.decision_function(rows)
            )
        return rows.reshape(*x.shape[:-1], self.out_features)

    def _starts_at_random(self) -> bool:
        return True

    def _set_layers(self, layers: Sequence[Layer]) -> None:
        self._depth = len(layers)
        for i, layer in enumerate(layers):
            self.add_module(f"layer{i}", layer)

    def _adopt(self, shell: Any) -> None:
        if self._depth == 0:
            made = [
                (ConvPerceptron if "pool" in own else Perceptron)(**own) for own in shell.layers()
            ]
            self._set_layers(made)
        super()._adopt(shell)


class MultilayerPerceptron(_Network):
    """Layers of perceptrons, each fed the signs of the one before, trained without autograd.

    `rule` may also be a function of a Feedback, and `output_error` one of scores and targets.
    `layers` takes Perceptrons and ConvPerceptrons in place of `hidden`, the output last.
    """

    models: ClassVar = {"multilayer": {}}
    defaults: ClassVar = {"layers": None}
    layers: list[Layer]
    _activation = sign

    def unpacked_scores(self, x: Any) -> Tensor:
        """With binary=True: the same scores by plain tensor code, and not from the packed bits."""
        return cast(Tensor, self._call("unpacked_scores", x))

    def step(self, x: Any, y: Any, schedule: float = 1.0) -> int:
        """One step on a batch, at `schedule` times the first rate. Returns its mistakes before."""
        return int(self._change("step", self._input(x), as_tensor(y), float(schedule)))

    def _spec(self) -> Any:
        shells = []
        if self.options["layers"]:
            if not all(isinstance(layer, Layer) for layer in self.options["layers"]):
                raise TypeError("each of `layers` must be a Perceptron or a ConvPerceptron.")
            self._set_layers(self.options["layers"])
            shells = [layer._lent()[0] for layer in self.layers]
        functions = [self.options[name] for name in ("rule", "output_error")]
        return native.network_spec(
            "multilayer", *(f if callable(f) else None for f in functions), shells
        )


class BackpropNetwork(_Network):
    """The same layers with ReLU between them, trained by autograd and AdamW."""

    models: ClassVar = {"backprop": {}}
    _activation = torch.relu
