"""The modules. Their state_dict keys are those of the C++ modules of the same names."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, cast, get_args

import torch
from torch import Tensor, nn

from ._operators import ops

Variant = Literal["plain", "averaged", "pocket"]
Solver = Literal["exact", "sgd"]
_STOPS: list[str] = ops.stop_names()


@dataclass(frozen=True)
class History:
    """How one call of `fit` went."""

    stop: str
    mistakes: list[int]
    """The updates of each epoch, over all outputs."""

    @property
    def converged(self) -> bool:
        return self.stop == "converged"

    @property
    def epochs(self) -> int:
        return len(self.mistakes)

    @property
    def updates(self) -> int:
        return sum(self.mistakes)


def _check_choice(name: str, value: str, choices: Any) -> None:
    if value not in get_args(choices):
        raise ValueError(f"{name} must be one of {get_args(choices)}, but got {value!r}")


# `forward` is written here as well as in C++, because torch.export would keep an operator of ours.
def _scores(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    if x.layout != torch.strided:
        return cast(Tensor, ops.scores(x, weight, bias))
    if not x.is_floating_point():
        message = "the input has integers that the module's dtype would round. Subtract an offset."
        torch._assert_async((x.to(weight.dtype).to(x.dtype) == x).all(), message)
    if not x.is_floating_point() or x.element_size() < 4:
        x = x.to(weight.dtype)
    # A graph through the input keeps a copy of the weights, so an update cannot spoil its backward.
    return nn.functional.linear(x, weight.clone() if x.requires_grad else weight, bias)


def _sign(x: Tensor) -> Tensor:
    return x.detach().clamp(-1, 0).floor_().mul_(2).add_(1)


class _Linear(nn.Module):
    """Scores are x·Wᵀ + b, for x of shape [..., in_features] or a sparse CSR matrix."""

    counters: Tensor

    def __init__(self, in_features: int, out_features: int, keeps_running: bool = False) -> None:
        super().__init__()
        self.in_features = in_features
        self.out_features = out_features
        self.weight = nn.Parameter(torch.zeros(out_features, in_features), requires_grad=False)
        self.bias = nn.Parameter(torch.zeros(out_features), requires_grad=False)
        if keeps_running:
            self.register_buffer("running_weight", torch.zeros_like(self.weight))
            self.register_buffer("running_bias", torch.zeros_like(self.bias))
        self.register_buffer("counters", torch.zeros(2, dtype=torch.int64))

    @torch.no_grad()
    def reset_parameters(self) -> None:
        for tensor in self._state():
            tensor.zero_()

    def decision_function(self, x: Tensor) -> Tensor:
        """The scores, [..., out_features]."""
        return _scores(x, self.weight, self.bias)

    def forward(self, x: Tensor) -> Tensor:
        """The signs of the scores, with sign(0) = +1."""
        return _sign(self.decision_function(x))

    def predict(self, x: Tensor) -> Tensor:
        """Class indices, [...]: 0 or 1 with one output, else the highest score's."""
        return cast(Tensor, ops.predict(x, self.weight, self.bias))

    def fit(
        self,
        x: Tensor,
        y: Tensor,
        *,
        max_epochs: int | None = None,
        seed: int = 0,
        shuffle: bool = True,
        row_weights: Tensor | None = None,
    ) -> History:
        """Trains without autograd. If it raises, the weights stay as they were.

        One output takes labels ±1, 0/1 or bool; K outputs take class indices or [..., K] of ±1.
        The default limit is 10⁶ / rows epochs, kept between 10 and 1,000.
        """
        mistakes, stop = self._fit(x, y, (max_epochs, seed, shuffle, row_weights))
        return History(_STOPS[stop.item()], mistakes.tolist())

    def extra_repr(self) -> str:
        return f"in_features={self.in_features}, out_features={self.out_features}"

    def _fit(self, x: Tensor, y: Tensor, options: tuple[Any, ...]) -> Any:
        """Calls the operator, which returns each epoch's mistakes and why it stopped."""
        raise NotImplementedError

    def _state(self) -> list[Any]:
        return [self.weight, self.bias, self.counters]


class Perceptron(_Linear):
    """sign(x·Wᵀ + b), trained by the perceptron rule. A mistake is y·score ≤ required_margin."""

    def __init__(
        self,
        in_features: int,
        out_features: int = 1,
        *,
        lr: float = 0.5,
        variant: Variant = "plain",
        required_margin: float = 0.0,
        bias_share: float = 1.0,
    ) -> None:
        _check_choice("variant", variant, Variant)
        super().__init__(in_features, out_features, keeps_running=variant != "plain")
        self.lr = lr
        self.variant = variant
        self.required_margin = required_margin
        self.bias_share = bias_share

    def apply_error(self, x: Tensor, error: Tensor) -> None:
        """W += lr·mean(e·x), b += lr·bias_share·mean(e)."""
        ops.apply_error(self._state(), x, error, *self._rule())

    def update(self, x: Tensor, y: Tensor) -> int:
        """One step on a batch with the perceptron's error. Returns the number of mistakes."""
        return int(ops.update_perceptron(self._state(), x, y, *self._rule()))

    def extra_repr(self) -> str:
        return f"{super().extra_repr()}, lr={self.lr}, variant={self.variant}"

    def _rule(self) -> tuple[str, float, float, float]:
        return self.variant, self.lr, self.required_margin, self.bias_share

    def _state(self) -> list[Any]:
        running = [] if self.variant == "plain" else [self.running_weight, self.running_bias]
        return super()._state() + running

    def _fit(self, x: Tensor, y: Tensor, options: tuple[Any, ...]) -> Any:
        return ops.fit_perceptron(self._state(), x, y, *self._rule(), *options)


class _Baseline(_Linear):
    """Minimizes ½‖w‖² + C·Σ loss(y·score), to a duality gap of `tolerance` or by SGD from `lr`."""

    _logistic: ClassVar[bool]

    def __init__(
        self,
        in_features: int,
        out_features: int = 1,
        *,
        C: float = 1.0,
        solver: Solver = "exact",
        tolerance: float = 1e-6,
        lr: float | None = None,
    ) -> None:
        _check_choice("solver", solver, Solver)
        super().__init__(in_features, out_features)
        self.C = C
        self.solver = solver
        self.tolerance = tolerance
        self.lr = lr

    def update(self, x: Tensor, y: Tensor, total_rows: int | None = None) -> int:
        """One step of SGD on a batch, at the rate `lr`. Returns the number of mistakes.

        The penalty is divided among the training set's `total_rows`, by default those seen so far.
        """
        return int(ops.update_baseline(self._state(), x, y, *self._settings(), total_rows))

    def extra_repr(self) -> str:
        return f"{super().extra_repr()}, C={self.C}, solver={self.solver}"

    def _settings(self) -> tuple[bool, str, float, float, float | None]:
        return self._logistic, self.solver, self.C, self.tolerance, self.lr

    def _fit(self, x: Tensor, y: Tensor, options: tuple[Any, ...]) -> Any:
        return ops.fit_baseline(self._state(), x, y, *self._settings(), *options)


class LogisticRegression(_Baseline):
    """The loss is log(1 + exp(−y·score))."""

    _logistic = True

    def predict_proba(self, x: Tensor) -> Tensor:
        """[..., classes], adding up to 1. One output gives two classes."""
        return cast(Tensor, ops.probabilities(self.decision_function(x)))


class LinearSVM(_Baseline):
    """The loss is max(0, 1 − y·score). With C=math.inf, it finds the maximum margin."""

    _logistic = False


class Sign(nn.Module):
    """−1 where x < 0, else +1. A straight-through gradient passes unchanged where |x| ≤ 1."""

    def __init__(self, straight_through: bool = False) -> None:
        super().__init__()
        self.straight_through = straight_through

    def forward(self, x: Tensor) -> Tensor:
        if not self.straight_through:
            return _sign(x)
        ramp = x.clamp(-1, 1)
        return _sign(x) + (ramp - ramp.detach())  # Adds exactly zero, with the ramp's gradient.

    def extra_repr(self) -> str:
        return f"straight_through={self.straight_through}"
