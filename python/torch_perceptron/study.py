"""The command line's jobs, on files, data frames and arrays."""

import functools
import logging
import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor, nn

from ._library import Progress, as_text, native, showing, whole
from .data import class_values, read, split_options
from .results import Comparison, Evaluation, Result
from .specs import as_specs, idle_options, module_for, one_option

_log = logging.getLogger(__package__)
Array = np.ndarray[Any, Any]


class Pipeline:
    """A trained model with its plan: from rows as they come to their classes.

    Each method also takes the options for reading a file, such as `encoding`.
    """

    def __init__(
        self, pipeline: Any, training: Result | None = None, specs: Sequence[Any] = ()
    ) -> None:
        self._pipeline = pipeline
        self._specs = [spec for spec in specs if spec.family == pipeline.spec.family]
        self.training = training
        """How `train` went, with the weights; None after `load`."""
        self.classes = class_values(pipeline.schema.classes)

    @property
    def name(self) -> str:
        return str(self._pipeline.spec.name)

    @property
    def features(self) -> list[str]:
        """The names of the columns of `transform`."""
        return list(self._pipeline.features)

    @property
    def threshold(self) -> float:
        """With two classes, a row is positive from this score on."""
        return float(self._pipeline.threshold)

    @functools.cached_property
    def module(self) -> nn.Module:
        """A copy of the model, which takes the rows of `transform`."""
        own = self._pipeline
        if adapter := own.adapter():
            return adapter.copy()  # type: ignore[no-any-return]
        state = {name: tensor.clone() for name, tensor, _ in own.shell().state()}
        builtin = any(spec.name == own.spec.family for spec in native.catalogue())
        spec = own.spec if builtin else own.spec.renamed("multilayer")
        outputs = len(self.classes) if len(self.classes) > 2 else 1
        functions = getattr(self._specs[0], "functions", {}) if self._specs else {}
        module = module_for(spec, len(self.features), outputs, init_seed=own.seed, **functions)
        module.load_state_dict(state, assign=True)
        return module

    def transform(self, data: Any, **options: Any) -> Tensor:
        """The encoded rows, dense or CSR."""
        rows: Tensor = self._pipeline.transform(self._read(data, None, options, labelled=False))
        return rows

    def decision_function(self, data: Any, **options: Any) -> Array:
        """[rows] for two classes, and else [rows, classes]."""
        return self._scores(data, options).squeeze(1).numpy()

    def predict(self, data: Any, **options: Any) -> Array:
        """One of `classes` for each row."""
        return self.classes[self._pipeline.classes(self._scores(data, options)).numpy()]  # type: ignore[no-any-return]

    def predict_proba(self, data: Any, **options: Any) -> Array:
        """[rows, classes], for a logistic model."""
        return self._pipeline.probabilities(self._scores(data, options)).numpy()  # type: ignore[no-any-return]

    def evaluate(self, data: Any, label: Any = None, **options: Any) -> Evaluation:
        rows = self._read(data, label, options, labelled=True)
        own, y, notes = self._pipeline, rows.y, rows.notes
        scores = own.scores(rows)
        return Evaluation(own.evaluate(scores, y), notes, lambda: own.figure(scores, y))

    def save(self, path: str | os.PathLike[str]) -> None:
        """The file that `perceptron train` writes."""
        self._pipeline.save(Path(path))

    def __reduce__(self) -> tuple[Any, ...]:
        with tempfile.TemporaryDirectory() as folder:
            self.save(path := Path(folder, "model"))
            return _from_bytes, (path.read_bytes(),)

    def __repr__(self) -> str:
        if self.training is not None:
            return repr(self.training)
        return (
            f"Pipeline({self.name}, {len(self.features)} features, classes {self.classes.tolist()})"
        )

    def _read(self, data: Any, label: Any, options: dict[str, Any], labelled: bool) -> Any:
        reading, others = split_options(options)
        if others:
            raise TypeError(f"`{next(iter(others))}` is not an option for reading rows.")
        rows = read(data, label, reading, self._pipeline.schema, labelled=labelled)
        for note in rows.notes[1:]:  # The first only gives the size.
            _log.warning(note)
        return rows

    def _scores(self, data: Any, options: dict[str, Any]) -> Tensor:
        scores: Tensor = self._pipeline.scores(self._read(data, None, options, labelled=False))
        return scores


def _from_bytes(contents: bytes) -> Pipeline:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model")).write_bytes(contents)
        return load(path)


def _texts(options: dict[str, Any], specs: list[Any]) -> dict[str, str]:
    for name in idle_options(options, specs):
        _log.warning(f"`{name}` does nothing here: none of these models takes it.")
    return {name: as_text(value) for name, value in options.items()}


def load(path: str | os.PathLike[str], models: Any = ()) -> Pipeline:
    """A file from `train`. One that holds a model of your own needs that among `models`."""
    specs = as_specs(models)
    return Pipeline(native.load(Path(path), specs), specs=specs)


def train(
    data: Any,
    label: Any = None,
    *,
    model: Any = None,
    start: Pipeline | None = None,
    progress: Progress = None,
    **options: Any,
) -> Pipeline:
    """Trains one model on all rows, or goes on from `start`.

    `data` is a path, a data frame, or arrays as (x, y). `label` names a column, by default the
    last, or holds the labels. The options are the command line's, as keywords.
    """
    reading, settings = split_options(options)
    if start is not None and model is not None:
        raise TypeError("`start` already has its model.")
    rows = read(data, label, reading, start and start._pipeline.schema)
    notes = rows.notes
    specs = start._specs if start else as_specs([model or "perceptron"])
    spec = None if model is None else specs[0]
    with showing(progress, "Training") as show:
        trained = native.train(rows, spec, start and start._pipeline, _texts(settings, specs), show)
    if advice := trained.advice():
        _log.warning(advice)
    return Pipeline(trained.pipeline, Result(trained, notes), specs)


def evaluate(
    model: Pipeline | str | os.PathLike[str], data: Any, label: Any = None, **options: Any
) -> Evaluation:
    """Scores a pipeline, or a saved one, on labelled rows."""
    return (model if isinstance(model, Pipeline) else load(model)).evaluate(data, label, **options)


def compare(
    data: Any = None,
    label: Any = None,
    *,
    models: Any = (),
    repeats: int | None = None,
    test: Any = None,
    generate: str | Callable[[int, int], tuple[Any, Any]] | None = None,
    rows: int | None = None,
    sizes: Sequence[int] = (),
    sweep: Mapping[str, Sequence[Any]] | None = None,
    progress: Progress = None,
    **options: Any,
) -> Comparison:
    """Trains models side by side, and says which does better on new rows.

    `models` holds names, specs, and modules of your own; a dict gives them names. `generate` is a
    generator's name, or a function from (rows, seed) to (x, y). `sweep` repeats the
    comparison for each value of one option, as in {"hidden": [16, 64]}. The rest is as for `train`.
    """
    reading, settings = split_options(options)
    if data is not None and generate is not None:
        raise TypeError("give `data` or `generate`, but not both.")
    if data is None and (reading or label is not None or test is not None):
        raise TypeError("`label`, `test` and the options for reading need `data`.")
    if rows is not None and generate is None:
        raise TypeError("`rows` needs `generate`.")
    known = others = None
    if data is not None:
        known = read(data, label, {"lines": isinstance(data, str | os.PathLike), **reading})
    if known is not None and test is not None:
        shared = {k: v for k, v in reading.items() if k in ("header", "encoding", "decimal")}
        others = read(test, None, shared, known.schema)
    option, values = ("", []) if sweep is None else one_option(sweep, "sweep")
    make = generate
    if callable(generate):

        def make(count: int, seed: int) -> Any:
            return read(generate(count, seed % 2**32), None, {})

    counts = [
        None if n is None else whole(n, name) for name, n in (("rows", rows), ("repeats", repeats))
    ]
    with showing(progress, "Comparing") as show:
        result = native.compare(
            known,
            others,
            make,
            counts[0],
            specs := as_specs(models),
            counts[1],
            [whole(n, "a size") for n in sizes],
            (option, [as_text(value) for value in values]),
            _texts(settings, specs),
            show,
        )
    return Comparison(result, known.notes if known else [])
