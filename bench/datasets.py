"""Seeded data with a linear teacher and 2% of the labels redrawn to another class."""

from pathlib import Path
from typing import Any

import numpy as np
import polars
import scipy.sparse
import torch
from sklearn.feature_extraction.text import TfidfTransformer

Matrix = Any  # a NumPy array, or a SciPy CSR matrix


def _labels(x: Matrix, classes: int, random: np.random.Generator, noise: float = 0.02) -> Matrix:
    y = (x @ random.standard_normal((x.shape[1], classes), dtype=np.float32)).argmax(axis=1)
    noisy = random.random(len(y)) < noise
    return (y + noisy * random.integers(1, classes, len(y))) % classes


def dense(rows: int, features: int, classes: int = 2, noise: float = 0.02) -> tuple[Matrix, Matrix]:
    random = np.random.default_rng(0)
    x = random.standard_normal((rows, features), dtype=np.float32)
    return x, _labels(x, classes, random, noise)


def sparse(rows: int, features: int, per_row: int) -> tuple[Matrix, Matrix]:
    """Rows of about unit length, with one non-zero in each of `per_row` ranges of columns."""
    random = np.random.default_rng(0)
    span = features // per_row
    columns = (random.integers(0, span, (rows, per_row)) + span * np.arange(per_row)).ravel()
    values = random.standard_normal(rows * per_row, dtype=np.float32) / np.float32(per_row**0.5)
    offsets = np.arange(0, rows * per_row + 1, per_row, dtype=np.int32)
    x = scipy.sparse.csr_matrix((values, columns.astype(np.int32), offsets), (rows, features))
    return x, _labels(x, 2, random)


def text_like(rows: int, features: int, words: int) -> tuple[Matrix, Matrix]:
    """TF-IDF rows of unit length, from documents of `words` words that follow Zipf's law."""
    random = np.random.default_rng(0)
    columns = np.exp(random.uniform(0, np.log(features), rows * words)).astype(np.int32) - 1
    places = (np.repeat(np.arange(rows, dtype=np.int32), words), columns)
    counts = scipy.sparse.csr_matrix((np.ones(rows * words), places), (rows, features))
    x = TfidfTransformer().fit_transform(counts).astype(np.float32).sorted_indices()
    return x, _labels(x, 2, random)


def describe(x: Matrix) -> str:
    return f"{x.shape[0]}×{x.shape[1]}{' sparse' * scipy.sparse.issparse(x)}"


def as_tensor(x: Matrix) -> torch.Tensor:
    if not scipy.sparse.issparse(x):
        return torch.from_numpy(x)
    parts = (torch.from_numpy(part) for part in (x.indptr, x.indices, x.data))
    offsets, columns, values = parts
    return torch.sparse_csr_tensor(offsets, columns, values, x.shape, check_invariants=False)


def write_csv(path: Path, x: Matrix, y: Matrix) -> Path:
    polars.DataFrame(x).with_columns(label=y).write_csv(path, float_precision=5)
    return path


def write_libsvm(path: Path, x: Matrix, y: Matrix) -> Path:
    """For a matrix from `sparse`, whose rows all have the same number of entries."""
    entries = polars.DataFrame(
        {"index": x.indices + 1, "value": x.data.astype(np.float64).round(4)}
    )
    pairs = entries.select(polars.format("{}:{}", "index", "value")).to_series()
    rows = pairs.reshape((x.shape[0], -1)).arr.join(" ")
    polars.DataFrame({"label": y, "row": rows}).write_csv(
        path, include_header=False, separator=" ", quote_style="never"
    )
    return path
