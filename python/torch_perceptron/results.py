"""Results as plain objects, with the fields of the command line's JSON."""

import functools
import html
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .figures import Figure, load_fonts


class Fields(dict[str, Any]):
    """A dict whose items are attributes too."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"there is no field {name!r}. The fields are {', '.join(self)}.")
        return self[name]


class Result:
    """It prints as the command line's text. Its JSON fields are attributes, and items too."""

    def __init__(self, result: Any, notes: list[str]) -> None:
        self._result = result
        self.notes = notes
        """How the data was read."""

    @functools.cached_property
    def fields(self) -> Fields:
        fields: Fields = json.loads(self._result.json(), object_hook=Fields)
        return fields

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.fields, name)

    def __getitem__(self, name: str) -> Any:
        return self.fields[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.fields]

    def __repr__(self) -> str:
        return (
            "".join(f"{note}\n" for note in self.notes)
            + "\n" * bool(self.notes)
            + str(self._result.text())
        )

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


class Evaluation(Result):
    def __init__(self, result: Any, notes: list[str], draw: Callable[[], Any]) -> None:
        super().__init__(result, notes)
        self._draw = draw

    def figure(self) -> Figure:
        """The ROC and precision-recall curves."""
        return Figure(self._draw())


class Comparison(Result):
    def model(self, name: str) -> Fields:
        """The fields of the model with that name."""
        by_name: dict[str, Fields] = {model.name: model for model in self.models}
        return by_name[name]

    def to_frame(self) -> Any:
        """A pandas frame with one row for each model, swept value and repeat."""
        import pandas  # Only this method needs it.

        return pandas.DataFrame(self.results)

    def figure(
        self, *names: str, panel: str | int = "", size: tuple[float, float] | None = None
    ) -> Figure:
        """Any of the report's figures, by the names that `--figure` takes.

        `panel` keeps one panel, by its number or a word of its title. `size` is in inches.
        """
        return Figure(self._result.figure([str(name) for name in names], str(panel), size))

    def save_report(self, path: str | os.PathLike[str], title: str = "") -> None:
        """One HTML page with all of it."""
        load_fonts()
        self._result.save_report(Path(path), title or Path(path).stem)

    def _repr_html_(self) -> str:
        load_fonts()
        notes = "".join(f"<small>{html.escape(note)}</small><br>" for note in self.notes)
        return f"<div>{notes}{self._result.fragment()}</div>"
