"""Models as `train` and `compare` take them: the catalogue's, and your own."""

import contextlib
import copy
import inspect
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, cast

import torch
from torch import Tensor, nn

from ._library import as_text, from_text, native
from .classifier import Classifier, History
from .linear import LinearSVM, LogisticRegression, Perceptron
from .nonlinear import BackpropNetwork, KernelPerceptron, MultilayerPerceptron

_CLASSES = (
    Perceptron,
    LogisticRegression,
    LinearSVM,
    KernelPerceptron,
    MultilayerPerceptron,
    BackpropNetwork,
)
_ONE_AT_A_TIME = threading.RLock()


def catalogue() -> list[Any]:
    """The built-in models' specs, each with its `name`, `summary` and `options`."""
    return list(native.catalogue())


def make_model(name: str, in_features: int, out_features: int = 1, **options: Any) -> Classifier:
    """A module for any name in the catalogue, such as "svm:C=10"."""
    return module_for(native.find_model(name), in_features, out_features, **options)


def module_for(spec: Any, in_features: int, out_features: int, **options: Any) -> Classifier:
    kinds = (kind for kind in _CLASSES if spec.family in kind.models)
    kind = next(kinds, None) or cast(
        type[Classifier], type(spec.family, (Classifier,), {"models": {spec.family: {}}})
    )
    settings = {option.name: from_text(spec.settings[option.name]) for option in spec.own_options}
    return kind(in_features, out_features, **{**settings, **kind.models[spec.family], **options})


def network_spec(
    name: str,
    rule: Callable[[Any], Tensor | None] | None,
    *,
    output_error: Any = None,
    tuning: Mapping[str, Sequence[float]] | None = None,
    **options: Any,
) -> Any:
    """`multilayer` with a rule of your own: a function from a Feedback to the layer's error.

    `tuning` names the one option that `tune=True` chooses, and its values. By default that is `lr`.
    """
    if isinstance(output_error, str):
        options["output_error"], output_error = output_error, None
    spec = native.network_spec(name, rule, output_error, [])
    if tuning is not None:
        spec = spec.tuning(*one_option(tuning, "tuning"))
    for option, value in options.items():
        spec = spec.with_value(option, as_text(value))
    functions = {"rule": rule, "output_error": output_error}
    spec.functions = {name: function for name, function in functions.items() if function}
    return spec


def one_option(given: Any, keyword: str) -> tuple[str, list[Any]]:
    """The name and the values in a dict such as {"hidden": [16, 64]}."""
    if (
        not isinstance(given, Mapping)
        or len(given) != 1
        or isinstance(next(iter(given.values())), str)
    ):
        raise TypeError(
            f"`{keyword}` takes one option and its values, as in {{'lr': [0.01, 0.1]}}."
        )
    ((name, values),) = given.items()
    return name, list(values)


def module_spec(name: str, make: Callable[[int, int], nn.Module] | nn.Module) -> Any:
    """A model of your own: `make(in_features, out_features)`, or a module to copy for each run.

    It needs `fit(x, y)` for class indices y, and scores from `decision_function(x)` or `forward`.
    """
    summary = (inspect.getdoc(make) or "").partition("\n")[0] if inspect.isfunction(make) else ""
    return native.python_spec(
        name, summary or "a model of your own", lambda *plan: _Adapter(make, *plan)
    )


def as_specs(models: Any) -> list[Any]:
    if isinstance(models, dict):
        return [_named(name, model) for name, model in models.items()]
    if isinstance(models, str):
        models = models.split(",")
    return [
        _named(None, model) for model in (models if isinstance(models, list | tuple) else [models])
    ]


def idle_options(settings: dict[str, Any], specs: list[Any]) -> list[str]:
    """Those that some model of the catalogue takes, but none of these."""
    known, taken = (
        {o.name for spec in some for o in spec.options} for some in (catalogue(), specs)
    )
    return [name for name in settings if specs and name in known - taken]


def _named(name: str | None, model: Any) -> Any:
    if isinstance(model, str):
        model = native.find_model(model)
    if isinstance(model, native.ModelSpec):
        named = model.renamed(name or model.name)
        vars(named).update(vars(model))
        return named
    if not callable(model):
        raise TypeError(
            f"a model is a name, a spec, a module or a function that makes one, but got {model!r}."
        )
    return module_spec(name or str(getattr(model, "__name__", type(model).__name__)), model)


@contextlib.contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Repeats run on several threads, but each device has one global generator."""
    gpus = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
    with _ONE_AT_A_TIME, torch.random.fork_rng(devices=gpus), torch.enable_grad():
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            torch.cuda.default_generators[gpu].manual_seed(seed)
        yield


def _untrained(module: nn.Module) -> nn.Module:
    """A copy that has forgotten any training, which may have seen the test rows."""
    fresh = copy.deepcopy(module)
    for part in reversed(list(fresh.modules())):  # A whole comes after its parts.
        getattr(part, "reset_parameters", lambda: None)()
    return fresh


class _Adapter:
    """A user's module, as the binding's PythonModel calls it."""

    def __init__(self, make: Any, features: int, outputs: int, seed: int) -> None:
        with _seeded(seed):
            self.module: Any = (
                _untrained(make) if isinstance(make, nn.Module) else make(features, outputs)
            )
        if not isinstance(self.module, nn.Module) or not hasattr(self.module, "fit"):
            raise TypeError(
                f"{type(self.module).__name__} must be a torch.nn.Module with a method fit(x, y)."
            )
        self.outputs = outputs

    def copy(self) -> nn.Module:
        module: nn.Module = copy.deepcopy(self.module)
        return module

    def state(self) -> dict[str, Tensor]:
        return dict(self.module.state_dict())

    def load(self, state: dict[str, Tensor]) -> None:
        self.module.load_state_dict(state)

    def fit(self, x: Tensor, y: Tensor, **options: Any) -> tuple[str, list[int]]:
        """It passes on the options that `fit` names, and any row weights."""
        taken = inspect.signature(self.module.fit).parameters
        given = {
            k: v for k, v in options.items() if v is not None and (k in taken or k == "row_weights")
        }
        x = self._input(x).clone()
        if "row_weights" in given:
            given["row_weights"] = given["row_weights"].to(x.device)
        with _seeded(options["seed"]):
            history = self.module.train().fit(x, y.to(x.device, copy=True), **given)
        return (
            (history.stop, history.mistakes)
            if isinstance(history, History)
            else ("schedule_end", [])
        )

    def scores(self, x: Tensor) -> Tensor:
        module = self.module.eval()
        with torch.no_grad():
            scores: Tensor = getattr(module, "decision_function", module)(self._input(x))
        scores = scores.reshape(len(x), -1).to(x.device, x.dtype)
        if self.outputs == 1 and scores.shape[1] == 2:
            return scores.diff()
        if scores.shape[1] != self.outputs:
            raise ValueError(
                f"{type(module).__name__} must give {self.outputs} scores a row, "
                f"but gave {scores.shape[1]}."
            )
        return scores

    def _input(self, x: Tensor) -> Tensor:
        floats = (t for t in self.module.state_dict().values() if t.is_floating_point())
        x = x if isinstance(self.module, Classifier) else x.to_dense()
        return x.to(next(floats, torch.empty(0)))
