"""Training in memory, through Python and through C++."""

import ctypes
import ctypes.util
import struct
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
import torch
from datasets import Matrix, as_tensor, dense, sparse
from measure import BIN, Run, Table, call, process
from sklearn import linear_model, svm
from torch_perceptron import LinearSVM, LogisticRegression, Perceptron

EPOCHS = 5
OURS: dict[str, Any] = {
    "perceptron": Perceptron,
    "averaged": partial(Perceptron, variant="averaged"),
    "svm-sgd": partial(LinearSVM, solver="sgd"),
    "logistic-sgd": partial(LogisticRegression, solver="sgd"),
    "svm": LinearSVM,
    "logistic": LogisticRegression,
}


def quality(name: str, weight: Matrix, bias: Matrix, x: Matrix, y: Matrix) -> float:
    """A baseline's objective at C = 1, or a perceptron's training accuracy."""
    weight = np.asarray(weight)
    scores = (x @ weight.T.astype(x.dtype) + np.asarray(bias)).astype(np.float64)
    if "svm" not in name and "logistic" not in name:
        return float(((scores[:, 0] >= 0 if len(weight) == 1 else scores.argmax(1)) == y).mean())
    margins = (2 * y - 1) * scores[:, 0]
    losses = np.maximum(0, 1 - margins) if "svm" in name else np.logaddexp(0, -margins)
    return float((weight.astype(np.float64) ** 2).sum() / 2 + losses.sum())


def fit_ours(name: str, x: Matrix, y: Matrix, tolerance: float = 0, **options: Any) -> Run:
    rows, labels = as_tensor(x), torch.from_numpy(y)
    outputs = 1 if y.max() == 1 else int(y.max()) + 1
    settings = {"tolerance": tolerance} if tolerance else {}

    def job() -> Any:
        model = OURS[name](x.shape[1], outputs, **settings).to(rows.dtype)
        model.fit(rows, labels, **options)
        return model

    run = call(job)
    run.quality = quality(name, run.result.weight.numpy(), run.result.bias.numpy(), x, y)
    return run


def fit_scikit(name: str, model: Any, x: Matrix, y: Matrix) -> Run:
    run = call(lambda: model.fit(x, y))
    run.quality = quality(name, model.coef_, model.intercept_, x, y)
    return run


def add_pass(
    table: Table, name: str, x: Matrix, y: Matrix, shuffle: bool, native: bool = True
) -> None:
    settings = {
        "max_iter": EPOCHS,
        "tol": None,
        "shuffle": shuffle,
        "n_jobs": torch.get_num_threads(),
        "random_state": 0,
    }
    descent = partial(linear_model.SGDClassifier, alpha=1 / len(y), **settings)
    model = {
        "perceptron": linear_model.Perceptron(**settings),
        "averaged": descent(
            "perceptron", penalty=None, learning_rate="constant", eta0=1, average=True
        ),
        "svm-sgd": descent("hinge"),
        "logistic-sgd": descent("log_loss"),
    }[name]
    peer = fit_scikit(name, model, x, y)
    runs = {"Python": fit_ours(name, x, y, max_epochs=EPOCHS, shuffle=shuffle)}
    if native:
        outputs = len(runs["Python"].result.bias)
        arguments = (name, "x.raw", "y.raw", x.shape[1], outputs, EPOCHS, shuffle)
        runs["C++"] = process(BIN / "bench_native", "fit", *arguments, times_itself=True)
        runs["C++"].quality = runs["Python"].quality  # The same seed gives the same weights.
    # Both plain perceptrons follow one rule, and on noisy labels where it stops is chance.
    slack = {"perceptron": 1, "averaged": 0.005}.get(name, 0)
    for interface, run in runs.items():
        label = (
            f"{x.shape[0]}×{x.shape[1]} {name} {'shuffled' if shuffle else 'ordered'} {interface}"
        )
        table.add(label, run, peer, loss="sgd" in name, slack=slack, group=f"{interface}, all")
        table.ratios.setdefault(f"{interface}, {name}", []).append(peer.seconds / run.seconds)


def saved_raw(x: Matrix, y: Matrix) -> tuple[Matrix, Matrix]:
    x.tofile(Path("x.raw"))
    y.tofile(Path("y.raw"))
    return x, y


def dense_passes(title: str, shapes: list[tuple[int, int]], shrink: int) -> None:
    table = Table(f"{EPOCHS} dense float32 passes against scikit-learn{title}")
    for rows, features in shapes if shrink == 1 else shapes[:2]:
        x, y = saved_raw(*dense(rows // shrink, features))
        for name in list(OURS)[:4]:
            for shuffle in (False, True):
                native = shrink == 1 or (shuffle and name == "perceptron")
                add_pass(table, name, x, y, shuffle, native)
    table.summarize()


def passes(shrink: int) -> None:
    shapes = [(1_000_000, 2), (1_000_000, 20), (500_000, 100), (60_000, 784), (5000, 100)]
    dense_passes("", shapes, shrink)


def untuned(shrink: int) -> None:
    shapes = [(300_000, 11), (100_000, 333), (4000, 5001)]
    dense_passes(", on shapes that nothing was tuned on", shapes, shrink)


def bandwidth(shrink: int) -> None:
    table = Table("An ordered perceptron pass against one thread's quickest read of the same rows")
    threads = torch.get_num_threads()
    for features in (100, 784):
        x, y = dense(100_000_000 // features // min(shrink, 4), features)
        ours = fit_ours("perceptron", x, y, max_epochs=EPOCHS, shuffle=False)
        ours.seconds /= EPOCHS
        torch.set_num_threads(1)
        reads = [call(read) for read in (torch.from_numpy(x).sum, x.max, x.view(np.int32).max)]
        torch.set_num_threads(threads)
        read = min(reads, key=lambda run: run.seconds)
        speeds = f"{x.nbytes / ours.seconds / 1e9:.1f} of {x.nbytes / read.seconds / 1e9:.1f} GB/s"
        table.add(f"{len(x)}×{features}: {speeds}", ours, read)


def sparse_passes(shrink: int) -> None:
    table = Table(f"{EPOCHS} sparse passes, 75 non-zeros a row, against scikit-learn")
    x, y = sparse(200_000 // shrink, 50_000, 75)
    for name in list(OURS)[:4]:
        for shuffle in (False, True):
            add_pass(table, name, x, y, shuffle, native=False)
    table.summarize()


def classes(shrink: int) -> None:
    table = Table(f"10 classes, {EPOCHS} passes, against scikit-learn on all threads")
    x, y = saved_raw(*dense(60_000 // shrink, 784, classes=10))
    add_pass(table, "perceptron", x, y, shuffle=True)


def fit_liblinear(name: str, x: Matrix, y: Matrix) -> Run:
    """The library behind liblinear-train, called directly so that no file reading is timed."""
    rows = scipy.sparse.hstack([scipy.sparse.csr_matrix(x), np.ones((len(y), 2))], format="csr")
    nodes = np.zeros(rows.nnz, np.dtype([("index", "i4"), ("value", "f8")], align=True))
    nodes["index"], nodes["value"] = rows.indices + 1, rows.data
    nodes["index"][
        rows.indptr[1:] - 1
    ] = -1  # The first added column is the bias, the second ends the row.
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
    run = call(lambda: ctypes.c_void_p(library.train(problem, parameters)))
    weight = [[library.get_decfun_coef(run.result, j, 0) for j in range(1, features)]]
    run.quality = quality(name, weight, library.get_decfun_bias(run.result, 0), x, y)
    return run


def exact(shrink: int) -> None:
    table = Table("Exact solvers, float64, against the faster of LIBLINEAR and scikit-learn")
    for x, y in [
        dense(200, 5),
        dense(5000, 100),
        dense(200_000 // shrink, 20),
        dense(50_000 // shrink, 100),
        dense(10_000 // shrink, 784),
        sparse(30_000 // shrink, 120, 12),
        sparse(100_000 // shrink, 50_000, 75),
    ]:
        x = x.astype(np.float64)
        for name, model in [
            ("svm", svm.LinearSVC(loss="hinge")),
            ("logistic", linear_model.LogisticRegression()),
        ]:
            peers = {
                "LIBLINEAR": fit_liblinear(name, x, y),
                "scikit-learn": fit_scikit(name, model, x, y),
            }
            who = min(peers, key=lambda key: peers[key].seconds)
            label = f"{x.shape[0]}×{x.shape[1]}{' sparse' * scipy.sparse.issparse(x)} {name}, {who}"
            peer = peers[who]
            table.add(label, fit_ours(name, x, y), peer, loss=True, slack=1e-6, group="Default gap")
            for digits in range(1, 11):  # The loosest gap that reaches the peer's objective.
                matched = fit_ours(name, x, y, 10.0**-digits)
                if matched.quality <= peer.quality:
                    break
            table.add(
                f"  to a gap of 1e-{digits}", matched, peer, loss=True, group="Peer's objective"
            )
    table.summarize()
