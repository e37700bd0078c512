"""The models as scikit-learn estimators. Like its own, they do not scale their input."""

import inspect
from typing import Any, ClassVar, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from ._library import as_tensor, native
from .classifier import Classifier
from .linear import LinearSVM, LogisticRegression, Perceptron
from .nonlinear import KernelPerceptron, MultilayerPerceptron

__all__ = [
    "KernelPerceptronClassifier",
    "LogisticClassifier",
    "MultilayerPerceptronClassifier",
    "PerceptronClassifier",
    "SVMClassifier",
]

Array = np.ndarray[Any, Any]
_FIT_DEFAULTS = {"max_epochs": None, "shuffle": True, "class_weight": None, "random_state": 0}
_ROWS = {"accept_sparse": "csr", "dtype": [np.float64, np.float32]}


class _Estimator(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Its parameters are its module's keywords, and those of _FIT_DEFAULTS."""

    _module: ClassVar[type[Classifier]]
    _options: ClassVar[dict[str, Any]]

    def __init_subclass__(cls, module: type[Classifier] | None = None, **changed: Any) -> None:
        super().__init_subclass__()
        if module is None:
            return
        cls._module = module
        cls._options = {k: v for k, v in {**module.defaults, **changed}.items() if k != "layers"}
        # A parameter that a class fixes for itself is not offered.
        defaults = {
            **cls._options,
            **{k: v for k, v in _FIT_DEFAULTS.items() if k not in vars(cls)},
        }

        def __init__(self: Any, **given: Any) -> None:
            signature.bind(self, **given)
            vars(self).update({**defaults, **given})

        kinds = inspect.Parameter
        keywords = [
            kinds(name, kinds.KEYWORD_ONLY, default=value) for name, value in defaults.items()
        ]
        signature = inspect.Signature([kinds("self", kinds.POSITIONAL_OR_KEYWORD), *keywords])
        __init__.__signature__ = signature  # type: ignore[attr-defined]
        cls.__init__ = __init__  # type: ignore[method-assign]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, **_ROWS)
        check_classification_targets(y)
        self._start(X, y)
        return self._train(X, y, sample_weight, self.max_epochs)

    def _is_online(self) -> bool:
        return getattr(self, "solver", "sgd") == "sgd"

    @available_if(_is_online)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """One pass over these rows, from the current weights. The first call needs `classes`."""
        first = not hasattr(self, "module_")
        X, y = validate_data(self, X, y, reset=first, **_ROWS)
        check_classification_targets(y)
        if first and classes is None:
            raise ValueError("the first call of partial_fit needs all the `classes`.")
        if self.class_weight == "balanced":
            raise ValueError(
                "a part of the rows cannot tell the balanced weights. Give them as a dict."
            )
        if first:
            self._start(X, classes)
        if classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise ValueError(f"`classes` must stay {self.classes_}.")
        for name in self._options:  # set_params may have changed some.
            if repr(getattr(self, name)) != repr(self.module_.options[name]):
                setattr(self.module_, name, getattr(self, name))
        if "C" in self._options:  # These rows stand for all so far, against the one penalty.
            self.module_.C = self.C * (1 + int(self.module_.counters[0]) / len(y))  # type: ignore[index]
        return self._train(X, y, sample_weight, 1)

    def decision_function(self, X: Any) -> Array:
        return self._scores(X).squeeze(1).numpy()

    def predict(self, X: Any) -> Array:
        indices = native.classes_from_scores(self._scores(X)).numpy()
        return self.classes_[indices]  # type: ignore[no-any-return]

    def _scores(self, X: Any) -> torch.Tensor:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, **_ROWS)
        scores: torch.Tensor = self.module_._call("checked_scores", X)
        return scores

    def _start(self, X: Any, labels: Any) -> None:
        self.classes_ = np.unique(labels)
        if len(self.classes_) < 2:
            raise ValueError("the labels have only one class, but two or more are needed.")
        state = self.random_state
        self.seed_ = state if isinstance(state, int) else check_random_state(state).randint(2**31)
        outputs = len(self.classes_) if len(self.classes_) > 2 else 1
        options = {name: getattr(self, name) for name in self._options}
        module = self._module(X.shape[1], outputs, init_seed=self.seed_, **options)
        self.module_ = module.to(torch.float32 if X.dtype == np.float32 else torch.float64)

    def _train(self, X: Any, y: Array, sample_weight: Any, epochs: int | None) -> Self:
        if not np.isin(y, self.classes_).all():
            raise ValueError(f"some labels are not among the classes {self.classes_}.")
        weights = None
        if sample_weight is not None or self.class_weight is not None:
            weights = _check_sample_weight(
                sample_weight, X, dtype=np.float64, ensure_non_negative=True
            )
            weights = weights * compute_sample_weight(self.class_weight, y)
            if not weights.any():
                raise ValueError("every row's weight is zero.")
            if not weights.all():
                X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
        labels = as_tensor(np.searchsorted(self.classes_, y))
        self.history_ = self.module_.fit(
            X,
            labels,
            max_epochs=epochs,
            seed=self.seed_,
            shuffle=self.shuffle,
            row_weights=weights,
            progress=False,
        )
        self.n_iter_ = max(1, self.history_.epochs)
        return self


class _LinearEstimator(_Estimator):
    @property
    def coef_(self) -> Array:
        return self.module_.weight.detach().numpy()  # type: ignore[operator]

    @property
    def intercept_(self) -> Array:
        return self.module_.bias.detach().numpy()  # type: ignore[operator]


class PerceptronClassifier(_LinearEstimator, module=Perceptron, variant="averaged"):
    """The perceptron, averaged by default. variant="plain" keeps its last weights."""


class LogisticClassifier(_LinearEstimator, module=LogisticRegression):
    """Logistic regression, each class against the rest. solver="sgd" has partial_fit."""

    def predict_proba(self, X: Any) -> Array:
        return native.probabilities_from_scores(self._scores(X)).numpy()  # type: ignore[no-any-return]


class SVMClassifier(_LinearEstimator, module=LinearSVM):
    """The linear SVM with the hinge loss. solver="sgd" has partial_fit."""


class KernelPerceptronClassifier(_Estimator, module=KernelPerceptron):
    """The kernel perceptron."""


class MultilayerPerceptronClassifier(_Estimator, module=MultilayerPerceptron):
    """A network of sign layers. Like MLPClassifier, it takes weights for rows, not classes."""

    class_weight = None
