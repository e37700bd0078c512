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
_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "sign": sign,
    "tanh": torch.tanh,
    "relu": torch.relu,
}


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


def _as_flat_rows(images: Tensor) -> Tensor:
    return images.permute(0, 2, 3, 1).flatten(1)


class _Network(Classifier):
    _depth = 0
    _activation = "sign"
    _image: tuple[int, ...] = ()  # channels, height and width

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
        if tuple(x.shape[1:]) == self._image and x.dim() == 4:
            x = _as_flat_rows(x)
        elif x.shape[-1] != self.in_features:
            return super().decision_function(x)  # which says what is wrong with the shape
        values = x.reshape(-1, x.shape[-1])
        for i, layer in enumerate(self.layers):
            values = _ACTIVATIONS[self._activation](values) if i > 0 else values
            if not isinstance(layer, ConvPerceptron):
                values = values.flatten(1)
            elif values.dim() == 2:
                values = values.unflatten(1, (*layer.image, layer.in_channels)).permute(0, 3, 1, 2)
            values = layer.decision_function(values)
        scores = _as_flat_rows(values) if values.dim() == 4 else values
        return scores.reshape(*x.shape[:-1], self.out_features)

    def step(self, x: Any, y: Any, schedule: float = 1.0) -> int:
        """One step on a batch, at `schedule` times the first rate. Returns its mistakes before."""
        return int(self._change("step", self._input(x), as_tensor(y), float(schedule)))

    def backward(self, x: Any, y: Any) -> int:
        """Adds the mean gradient to each `.grad`, for any optimizer. Returns the mistakes."""
        if self._depth == 0:
            raise TypeError("a binary network has no parameters to give a gradient. Use `step`.")
        mistakes, gradients = self._change("backward", self._input(x), as_tensor(y))
        for name, gradient in gradients.items():
            parameter = self.get_parameter(name)
            parameter.grad = gradient if parameter.grad is None else parameter.grad.add_(gradient)
        return int(mistakes)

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
        self._activation, self._image = shell.network_input()
        super()._adopt(shell)


class MultilayerPerceptron(_Network):
    """Layers of perceptrons, trained by a rule and without autograd.

    `rule` may also be a function of a Feedback, and `output_error` one of scores and targets.
    `layers` takes Perceptrons and ConvPerceptrons in place of `hidden`, the output last.
    """

    models: ClassVar = {"multilayer": {}}
    defaults: ClassVar = {"layers": None}
    layers: list[Layer]

    def unpacked_scores(self, x: Any) -> Tensor:
        """With binary=True: the same scores by plain tensor code, and not from the packed bits."""
        return cast(Tensor, self._call("unpacked_scores", x))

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
    """The same network and trainer, with ReLU by default and gradients from autograd."""

    models: ClassVar = {"backprop": {}}
