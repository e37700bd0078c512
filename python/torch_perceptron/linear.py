"""The linear models, and their margins."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, cast

import torch
from torch import Tensor, nn
from torch.compiler import is_dynamo_compiling

from ._library import as_tensor, native, whole
from ._module import cast_input
from .classifier import Classifier


class _Linear(Classifier):
    weight: Tensor
    bias: Tensor
    counters: Tensor

    def decision_function(self, x: Tensor) -> Tensor:
        """x·Wᵀ + b, [..., out_features]."""
        weight = self.weight
        if type(x) is Tensor and not is_dynamo_compiling():
            return native.linear_scores(x, weight, self.bias)  # type: ignore[no-any-return]
        x = self._input(x)
        if x.layout != torch.strided:
            return cast(Tensor, native.linear_scores(x, weight, self.bias))
        # A graph through the input keeps a copy of the weights, so an update cannot spoil it.
        weight = weight.clone() if x.requires_grad else weight
        return nn.functional.linear(cast_input(x, weight), weight, self.bias)

    def margin(self, x: Any, y: Any) -> float:
        """The distance from the boundary to the nearest row; negative if a row is misclassified."""
        return float(self._call("margin", x, as_tensor(y)))

    def objective(self, x: Any, y: Any) -> float:
        """What the model minimizes on these rows."""
        return float(self._call("objective", x, as_tensor(y)))


class Perceptron(_Linear):
    """sign(x·Wᵀ + b), trained by the perceptron rule."""

    models: ClassVar = {
        "perceptron": {"variant": "plain"},
        "averaged": {"variant": "averaged"},
        "pocket": {"variant": "pocket"},
    }

    def update(self, x: Any, y: Any) -> int:
        """One step on a batch with the perceptron's error. Returns the number of mistakes."""
        return int(self._change("update", self._input(x), as_tensor(y)))

    def apply_error(self, x: Any, error: Any) -> None:
        """W += lr·mean(e·x), b += lr·bias_share·mean(e)."""
        self._change("apply_error", self._input(x), as_tensor(error))


class _Baseline(_Linear):
    def update(self, x: Any, y: Any, total_rows: int | None = None) -> int:
        """One step of SGD on a batch, at the rate `lr`. Returns the number of mistakes.

        The penalty is divided among the training set's `total_rows`, by default those seen so far.
        """
        total = None if total_rows is None else whole(total_rows, "total_rows")
        return int(self._change("descend", self._input(x), as_tensor(y), total, self.options["lr"]))


class LogisticRegression(_Baseline):
    """Minimizes ½‖w‖² + C·Σ log(1 + exp(−y·score)), exactly or by SGD."""

    models: ClassVar = {"logistic": {"solver": "exact"}, "logistic-sgd": {"solver": "sgd"}}

    def predict_proba(self, x: Any) -> Tensor:
        """[..., classes], adding up to 1. One output gives two classes."""
        return cast(Tensor, native.probabilities_from_scores(self.decision_function(x)))


class LinearSVM(_Baseline):
    """Minimizes ½‖w‖² + C·Σ max(0, 1 − y·score). With C=math.inf, it finds the maximum margin."""

    models: ClassVar = {
        "svm": {"solver": "exact"},
        "svm-sgd": {"solver": "sgd"},
        "max-margin": {"solver": "exact", "C": math.inf},
    }


@dataclass(frozen=True)
class MaxMargin:
    separable: bool | None
    """None if the work limit came first. The rest is set only if it is True."""
    margin: float
    weight: Tensor
    bias: Tensor
    support_rows: Tensor
    converged: bool


def max_margin(x: Any, y: Any, *, tolerance: float = 1e-6) -> MaxMargin:
    """Of all separators, the one farthest from the nearest row. Its least y·score is 1."""
    return MaxMargin(*native.max_margin(as_tensor(x), as_tensor(y), float(tolerance)))


def novikoff_bound(x: Any, weight: Any, bias: Any) -> float:
    """The most updates of a perceptron on these rows, from a separator whose least y·score is 1."""
    return float(native.novikoff_bound(as_tensor(x), as_tensor(weight), as_tensor(bias)))
