"""One timed fit in memory, by us or by a peer, and the quality that it reaches."""

import ctypes
import ctypes.util
import json
import math
import struct
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse
import torch
from datasets import Matrix, as_tensor
from measure import BIN, RUNS, Run, call, process
from torch_perceptron import make_model

PERCEPTRONS = ("perceptron", "averaged", "pocket")


@dataclass(frozen=True)
class Settings:
    name: str
    epochs: int = 5
    shuffle: bool = True
    bias_share: float = 1.0


def quality(name: str, weight: Matrix, bias: Matrix, x: Matrix, y: Matrix) -> float:
    """A perceptron's training accuracy, a baseline's objective at C = 1, or 1 / the margin."""
    weight = np.asarray(weight)
    scores = (x @ weight.T.astype(x.dtype) + np.asarray(bias)).astype(np.float64)
    if name in PERCEPTRONS:
        return float(((scores[:, 0] >= 0 if len(weight) == 1 else scores.argmax(1)) == y).mean())
    margins = (2 * y - 1) * scores[:, 0]
    square = (weight.astype(np.float64) ** 2).sum()
    if name == "max-margin":
        return float(square**0.5 / margins.min()) if margins.min() > 0 else math.inf
    losses = np.maximum(0, 1 - margins) if "svm" in name else np.logaddexp(0, -margins)
    return float(square / 2 + losses.sum())


def runs_for(x: Matrix) -> int:
    """The same for every side. A short job needs more for a steady median."""
    return 21 if x.size < 200_000 else RUNS


def _outputs(y: Matrix) -> int:
    return 1 if y.max() == 1 else int(y.max()) + 1


def fit_python(settings: Settings, x: Matrix, y: Matrix) -> Run:
    rows, labels = as_tensor(x), torch.from_numpy(y)
    options = {"bias_share": settings.bias_share} if settings.name in PERCEPTRONS else {}
    make = partial(make_model, settings.name, x.shape[1], _outputs(y), **options)

    def fit(model: Any) -> Any:
        model.fit(
            rows, labels, max_epochs=settings.epochs, shuffle=settings.shuffle, progress=False
        )
        return model

    run = call(fit, prepare=lambda: (make().to(rows.dtype),), runs=runs_for(x))
    run.quality = quality(settings.name, run.result.weight.numpy(), run.result.bias.numpy(), x, y)
    return run


def save_for_native(x: Matrix, y: Matrix) -> None:
    y.tofile("labels")
    if scipy.sparse.issparse(x):
        x.indptr.tofile("offsets")
        x.indices.tofile("columns")
    (x.data if scipy.sparse.issparse(x) else x).tofile("values")


def fit_native(settings: Settings, x: Matrix, y: Matrix) -> Run:
    """The rows must be those last given to `save_for_native`."""
    shape = {
        "features": x.shape[1],
        "outputs": _outputs(y),
        "sparse": scipy.sparse.issparse(x),
        "double": x.dtype == np.float64,
        "runs": runs_for(x),
    }
    request = json.dumps(asdict(settings) | shape)
    run = process(BIN / "bench_native", "fit", request, times_itself=True)
    weights = np.array(json.loads(run.result)).reshape(-1, x.shape[1] + 1)
    run.quality = quality(settings.name, weights[:, :-1], weights[:, -1], x, y)
    return run


def fit_scikit(name: str, model: Any, x: Matrix, y: Matrix) -> Run:
    run = call(lambda: model.fit(x, y), runs=runs_for(x))
    run.quality = quality(name, model.coef_, model.intercept_, x, y)
    return run


def fit_liblinear(name: str, x: Matrix, y: Matrix) -> Run:
    """The library behind liblinear-train, called directly so that no file reading is timed."""
    rows = scipy.sparse.hstack([scipy.sparse.csr_matrix(x), np.ones((len(y), 2))], format="csr")
    nodes = np.zeros(rows.nnz, np.dtype([("index", "i4"), ("value", "f8")], align=True))
    nodes["index"], nodes["value"] = rows.indices + 1, rows.data
    # The first added column is the bias, and the second ends the row.
    nodes["index"][rows.indptr[1:] - 1] = -1
    starts = nodes.ctypes.data + nodes.itemsize * rows.indptr[:-1].astype(np.int64)
    signs = 2.0 * y - 1
    features = x.shape[1] + 1
    problem = struct.pack("iiPPd", len(y), features, signs.ctypes.data, starts.ctypes.data, 1)
    solver, tolerance = (3, 0.1) if name == "svm" else (0, 0.01)  # its defaults
    parameters = struct.pack("idd", solver, tolerance, 1) + bytes(64)

    library = ctypes.CDLL(ctypes.util.find_library("linear"))
    quiet = ctypes.CFUNCTYPE(None, ctypes.c_char_p)(lambda _: None)
    library.set_print_string_function(quiet)
    library.train.restype = ctypes.c_void_p
    library.get_decfun_coef.restype = library.get_decfun_bias.restype = ctypes.c_double
    run = call(lambda: ctypes.c_void_p(library.train(problem, parameters)), runs=runs_for(x))
    weight = [[library.get_decfun_coef(run.result, j, 0) for j in range(1, features)]]
    run.quality = quality(name, weight, library.get_decfun_bias(run.result, 0), x, y)
    return run
