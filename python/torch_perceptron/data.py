"""Files, data frames and arrays as the library's datasets, and the generators."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ._library import as_tensor, native, whole

_COLUMN_LISTS = "ignore", "keep", "categorical", "text"


def split_options(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those for reading, and the rest."""
    given = {name: value for name, value in options.items() if value is not None}
    reading = {name: given.pop(name) for name in list(given) if hasattr(native.ReadOptions, name)}
    return reading, given


def read(
    data: Any, label: Any, options: dict[str, Any], schema: Any = None, *, labelled: bool = True
) -> Any:
    """With a `schema`, by that plan. `label` names a column, or holds the labels."""
    if isinstance(data, tuple) and len(data) == 2 and label is None and np.ndim(data[0]) in (2, 4):
        data, label = data
    labels = label if np.ndim(label) > 0 and labelled else None
    if labels is not None and np.shape(labels)[1:] == (1,):
        labels = np.asarray(labels)[:, 0]
    if np.ndim(label) == 0 and label is not None:
        options = {**options, "label": label}
    if isinstance(data, str | os.PathLike):
        if labels is not None:
            raise TypeError(
                "a file's `label` is the name or number of a column. See also `labels_file`."
            )
        return native.read(data, _read_options(options, 0), schema, labelled)
    if isinstance(data, Mapping) or hasattr(data, "columns"):
        return _read_frame(data, labels, options, schema, labelled)
    if names := options.keys() - {"lines"}:
        raise TypeError(f"`{names.pop()}` is for files and data frames, but this is an array.")
    if labelled and labels is None:
        raise TypeError("an array needs labels: give (x, y), or x and label=y.")
    return _read_arrays(as_tensor(data), labels, schema)


def _read_options(options: dict[str, Any], offset: int) -> Any:
    """A number names a column from 1, but a frame's own column numbers start at 0."""

    def column(given: Any) -> str:
        return str(given + offset if isinstance(given, int | np.integer) else given)

    made = native.ReadOptions()
    for name, value in options.items():
        if name in _COLUMN_LISTS:
            value = [column(one) for one in (value if np.ndim(value) else [value])]
        elif name in ("label", "group", "positive"):
            value = str(value) if name == "positive" else column(value)
        try:
            setattr(made, name, value)
        except TypeError:
            raise TypeError(f"`{name}` cannot be {value!r}. See docs/command-line.md.") from None
    return made


def _cells(column: Any) -> Tensor | list[str]:
    """Numbers as a tensor, and anything else as the text that a CSV file would hold."""
    array = np.asarray(column.cpu() if isinstance(column, Tensor) else column)
    if array.ndim != 1:
        raise TypeError(
            "each column must hold one cell for each row. For one row, use lists of one."
        )
    declared = str(getattr(column, "dtype", "")).lower()
    if array.dtype.kind == "i":
        return as_tensor(array).long()
    if array.dtype.kind == "f" and "int" not in declared:  # Missing integers also make floats.
        return as_tensor(array if array.itemsize in (4, 8) else array.astype(np.float64))
    cells = column.to_list() if hasattr(column, "to_list") else list(column)
    missing = column.isna() if hasattr(column, "isna") else [c is None or c != c for c in cells]
    return ["" if gone else str(cell) for cell, gone in zip(cells, missing, strict=True)]


def _read_frame(
    frame: Any, labels: Any, options: dict[str, Any], schema: Any, labelled: bool
) -> Any:
    columns = list(
        frame.items() if hasattr(frame, "items") else ((n, frame[n]) for n in frame.columns)
    )
    named = {name for name, _ in columns} != set(range(len(columns)))
    if not named:  # as pandas numbers the columns of a file with no header
        columns.sort(key=lambda column: column[0])
    if labels is not None:
        name = schema.label if schema else getattr(labels, "name", None) or "label"
        if named and name in (own for own, _ in columns):
            raise ValueError(
                f"the frame already has a column {name!r}. Give that name as `label`, or drop it."
            )
        columns.append((name, labels))
    source = native.Frame([(str(name), _cells(column)) for name, column in columns], named)
    return native.read(source, _read_options(options, 0 if named else 1), schema, labelled)


def _read_arrays(x: Tensor, labels: Any, schema: Any) -> Any:
    if labels is None:
        return native.rows_like(x, None, schema)
    values = np.asarray(labels.cpu() if isinstance(labels, Tensor) else labels)
    if (values != values).any() or (values.dtype == object and None in set(values.flat)):
        raise ValueError("some labels are missing. Leave those rows out.")
    found, indices = np.unique(values, return_inverse=True)
    if schema is None:
        return native.from_arrays(x, as_tensor(indices), [str(one) for one in found])
    known = {_key(name): k for k, name in enumerate(schema.classes)}
    unknown = [one for one in found if _key(str(one)) not in known]
    if unknown and not schema.against_rest:
        raise ValueError(f"the label {unknown[0]} is not one of the classes: {schema.classes}.")
    classes = torch.tensor([known.get(_key(str(one)), 0) for one in found])
    return native.rows_like(x, classes[indices], schema)


def _key(name: str) -> float | str:
    try:
        return float(name)
    except ValueError:
        return name


def class_values(names: list[str]) -> np.ndarray[Any, Any]:
    """As numbers or bools, if that loses nothing of their spelling."""
    for kind in (int, float, {"False": False, "True": True}.get):
        try:
            if all(str(kind(name)) == name for name in names):
                return np.array([kind(name) for name in names])
        except ValueError:
            continue
    return np.array(names, dtype=object)


def _generated(
    make: Any, rows: int, seed: int, dtype: torch.dtype | None, *rest: Any
) -> tuple[Tensor, Tensor]:
    data = make(whole(rows, "rows"), whole(seed, "seed"), *rest)
    return data.x.to(dtype or torch.get_default_dtype()), data.y


def make_blobs(
    rows: int, seed: int = 0, *, dtype: torch.dtype | None = None
) -> tuple[Tensor, Tensor]:
    """Two overlapping normal blobs, as rows and their classes 0 and 1."""
    return _generated(native.make_blobs, rows, seed, dtype)


def make_teacher(
    rows: int,
    seed: int = 0,
    *,
    features: int = 20,
    gap: float = 0.25,
    teacher_seed: int = 0,
    dtype: torch.dtype | None = None,
) -> tuple[Tensor, Tensor]:
    """Normal rows on either side of a random hyperplane, none nearer to it than `gap`."""
    teacher = whole(features, "features"), float(gap), whole(teacher_seed, "teacher_seed")
    return _generated(native.make_teacher, rows, seed, dtype, *teacher)


def make_xor(
    rows: int, seed: int = 0, *, noise: float = 0.25, dtype: torch.dtype | None = None
) -> tuple[Tensor, Tensor]:
    """Blobs at (±1, ±1). A row is positive where the two signs differ."""
    return _generated(native.make_xor, rows, seed, dtype, float(noise))


def make_moons(
    rows: int, seed: int = 0, *, noise: float = 0.1, dtype: torch.dtype | None = None
) -> tuple[Tensor, Tensor]:
    """Two interleaved half circles."""
    return _generated(native.make_moons, rows, seed, dtype, float(noise))


def make_circles(
    rows: int, seed: int = 0, *, noise: float = 0.08, dtype: torch.dtype | None = None
) -> tuple[Tensor, Tensor]:
    """A positive circle inside a negative one."""
    return _generated(native.make_circles, rows, seed, dtype, float(noise))
