"""What every model can do, and how its keywords come from the catalogue's table."""

import inspect
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, cast

import torch
from torch import Tensor, nn

from ._library import Progress, as_tensor, as_text, from_text, native, showing, whole
from ._module import Module, sign


@dataclass(frozen=True)
class History:
    """How one call of `fit` went."""

    stop: str
    mistakes: list[int]
    """The updates of each epoch, over all outputs. For a network, the rows it misclassified."""
    curves: dict[str, list[float]] = field(default_factory=dict)
    collapsed: bool = False

    @property
    def converged(self) -> bool:
        return self.stop == "converged"

    @property
    def epochs(self) -> int:
        return len(self.mistakes)

    @property
    def updates(self) -> int:
        return sum(self.mistakes)


@dataclass
class Epoch:
    """What a callback is given. It may add to `history.curves`, and set `stop`."""

    model: "Classifier"
    history: History
    number: int
    limit: int
    stop: bool = False


def record_error(x: Any, y: Any, name: str = "validation_error") -> Any:
    """A callback that adds the error on these rows to the History's curves."""
    return _Validation(x, as_tensor(y), name)


def stop_early(patience: int, name: str = "validation_error") -> Any:
    """A callback that stops when that curve has had no new minimum for `patience` epochs."""
    return native.stop_early(whole(patience, "patience"), name)


@dataclass
class _Validation:
    x: Any  # An array becomes a tensor once the model's dtype is known.
    y: Tensor
    name: str


def _option(name: str, fixed: bool) -> property:
    def change(self: "Classifier", value: Any) -> None:
        if fixed:
            raise AttributeError(f"`{name}` cannot change. Make a new {type(self).__name__}.")
        before = self.options[name]
        self.options[name] = value
        try:
            self._make_shell()  # which checks it
        except Exception:
            self.options[name] = before
            raise
        self._link = None

    return property(lambda self: self.options[name], change)


class Classifier(Module):
    """Any model of the catalogue. Its keywords are its options there, and attributes too.

    Input is [..., in_features], or a sparse CSR matrix. One output takes labels ±1, 0/1 or bool; K
    outputs take class indices, or [..., K] of ±1.
    """

    models: ClassVar[dict[str, dict[str, Any]]] = {}
    """The catalogue's models that this class makes, each with the keywords that choose it."""
    defaults: ClassVar[dict[str, Any]] = {}

    def __init_subclass__(cls) -> None:
        if "models" not in vars(cls):
            return
        table = {o.name: o for name in cls.models for o in native.find_model(name).own_options}
        own = {name: from_text(option.default) for name, option in table.items()}
        cls.defaults = {**next(iter(cls.models.values())), **own, **cls.defaults}
        for name in cls.defaults.keys() - inspect.get_annotations(cls).keys():
            fixed = table[name].fixed if name in table else name != "solver"
            setattr(cls, name, _option(name, fixed))
        lines = [f"    {name}: {option.help}." for name, option in table.items()]
        cls.__doc__ = "\n".join([inspect.cleandoc(cls.__doc__ or ""), "", "Keywords:", *lines])
        sizes = list(inspect.signature(Classifier.__init__).parameters.values())[1:3]
        keywords = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
            for name, default in {**cls.defaults, "init_seed": None}.items()
        ]
        cls.__signature__ = inspect.Signature(sizes + keywords)  # type: ignore[attr-defined]

    def __init__(
        self,
        in_features: int,
        out_features: int = 1,
        *,
        init_seed: int | None = None,
        **options: Any,
    ) -> None:
        super().__init__()
        if unknown := options.keys() - self.defaults.keys():
            raise TypeError(
                f"{type(self).__name__} has no option {unknown.pop()!r}. "
                f"Its options are {', '.join(self.defaults)}."
            )
        self.in_features = whole(in_features, "in_features")
        self.out_features = whole(out_features, "out_features")
        self.options = {**self.defaults, **options}
        if init_seed is None and self._starts_at_random():
            init_seed = int(torch.randint(2**62, (), device="cpu"))
        self.init_seed = whole(init_seed or 0, "init_seed")
        self._adopt(self._make_shell())

    def decision_function(self, x: Tensor) -> Tensor:
        """The scores, [..., out_features]."""
        return cast(Tensor, self._call("decision_function", x))

    def forward(self, x: Tensor) -> Tensor:
        """The signs of the scores, with sign(0) = +1."""
        return sign(self.decision_function(x))

    def predict(self, x: Any) -> Tensor:
        """Class indices, [...]: 0 or 1 with one output, else the highest score's."""
        return cast(Tensor, self._call("predict", x))

    def fit(
        self,
        x: Any,
        y: Any,
        *,
        max_epochs: int | None = None,
        seed: int = 0,
        shuffle: bool = True,
        row_weights: Any = None,
        initial_epoch: int = 0,
        callbacks: Sequence[Callable[[Epoch], object]] = (),
        progress: Progress = None,
    ) -> History:
        """Trains from the current weights. If it raises, as on Ctrl-C, they stay as they were."""
        with showing(progress, "Training") as show:
            fields = self._change(
                "fit",
                self._input(x),
                as_tensor(y),
                None if max_epochs is None else whole(max_epochs, "max_epochs"),
                whole(initial_epoch, "initial_epoch"),
                whole(seed, "seed"),
                bool(shuffle),
                None if row_weights is None else as_tensor(row_weights),
                [self._callback(callback) for callback in callbacks],
                show,
            )
        return History(*fields)

    def extra_repr(self) -> str:
        sizes = {"in_features": self.in_features, "out_features": self.out_features}
        changed = {k: v for k, v in self.options.items() if repr(v) != repr(self.defaults[k])}
        return ", ".join(f"{name}={value}" for name, value in {**sizes, **changed}.items())

    def _starts_at_random(self) -> bool:
        return str(self.options.get("init", "zeros")) != "zeros"

    def _spec(self) -> Any:
        """The model whose choosing keywords are ours; of several, the last."""
        for name, chosen in reversed(self.models.items()):
            if all(self.options[key] == value for key, value in chosen.items()):
                return native.find_model(name)
        key = next(iter(chosen))
        choices = tuple(dict.fromkeys(chosen[key] for chosen in self.models.values()))
        raise ValueError(f"{key} must be one of {choices}, but got {self.options[key]!r}")

    def _make_shell(self) -> Any:
        spec = self._spec()
        for option in spec.own_options:
            if (value := self.options[option.name]) is not None:
                spec = spec.with_value(option.name, as_text(value))
        return native.Shell.of_spec(spec, self.in_features, self.out_features, self.init_seed)

    def _callback(self, callback: Any) -> Any:
        if isinstance(callback, _Validation):
            return native.record_error(self._input(callback.x), callback.y, callback.name)
        if isinstance(callback, native.Callback):
            return callback

        shell = self._lent()[0]

        def call(fields: tuple[Any, ...], number: int, limit: int) -> tuple[bool, Any]:
            self._take_back(shell, operator.attrgetter(*shell.names)(self))
            epoch = Epoch(self, History(*fields), number, limit)
            callback(epoch)
            curves = {name: list(map(float, curve)) for name, curve in epoch.history.curves.items()}
            return bool(epoch.stop), curves

        return call


class Scores(nn.Module):
    """A model or a layer whose `forward` gives its scores and not their signs, as for export."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, x: Tensor) -> Tensor:
        return cast(Tensor, self.model.decision_function(x))
