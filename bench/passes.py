"""Row-by-row training in memory, through Python and through C++."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
import torch
from commands import ours
from datasets import Matrix, dense, describe, sparse, text_like, write_csv
from fitting import Settings, fit_native, fit_python, fit_scikit, save_for_native
from measure import Run, Table, call, median_of
from sklearn import linear_model

EPOCHS = 5
MODELS = ("perceptron", "averaged", "svm-sgd", "logistic-sgd")


class Pocket(linear_model.Perceptron):  # type: ignore[misc]
    """The loop that a scikit-learn user would write."""

    def fit(self, x: Matrix, y: Matrix) -> None:
        model = linear_model.Perceptron(**self.get_params())
        best = 0.0
        for _ in range(self.max_iter):
            if (accuracy := model.partial_fit(x, y, classes=[0, 1]).score(x, y)) >= best:
                best, self.coef_, self.intercept_ = accuracy, +model.coef_, +model.intercept_


def scikit_model(name: str, rows: int, shuffle: bool) -> Any:
    settings = {
        "max_iter": EPOCHS,
        "tol": None,
        "shuffle": shuffle,
        "n_jobs": torch.get_num_threads(),
        "random_state": 0,
    }
    descent = partial(linear_model.SGDClassifier, alpha=1 / rows, **settings)
    return {
        "perceptron": linear_model.Perceptron(**settings),
        "pocket": Pocket(**settings),
        "averaged": descent(
            "perceptron", penalty=None, learning_rate="constant", eta0=1, average=True
        ),
        "svm-sgd": descent("hinge"),
        "logistic-sgd": descent("log_loss"),
    }[name]


def add_pass(table: Table, name: str, x: Matrix, y: Matrix, shuffle: bool, native: bool) -> None:
    peer = fit_scikit(name, scikit_model(name, len(y), shuffle), x, y)
    # On sparse rows scikit-learn gives the bias a hundredth of each step, so we do the same.
    settings = Settings(name, EPOCHS, shuffle, bias_share=0.01 if scipy.sparse.issparse(x) else 1)
    # Both plain perceptrons follow one rule, and on noisy labels where it stops is chance.
    slack = {"perceptron": 1, "averaged": 0.005, "pocket": 0.005}.get(name, 0)
    judge: dict[str, Any] = {"loss": "sgd" in name, "slack": slack}
    runs = {"Python": fit_python(settings, x, y)}
    if native:
        runs["C++"] = fit_native(settings, x, y)
    label = f"{describe(x)} {name} {'shuffled' if shuffle else 'ordered'}"
    for interface, run in runs.items():
        table.add(f"{label}, {interface}", run, peer, group=interface, **judge)


def add_passes(table: Table, x: Matrix, y: Matrix, quick: bool) -> None:
    save_for_native(x, y)
    for name in MODELS:
        for shuffle in (False, True):
            native = not quick or (shuffle and name == "perceptron")
            add_pass(table, name, x, y, shuffle, native)


def dense_shapes(title: str, shapes: list[tuple[int, int]], shrink: int) -> None:
    table = Table(f"{EPOCHS} dense float32 passes against scikit-learn{title}")
    for rows, features in shapes if shrink == 1 else shapes[:2]:
        add_passes(table, *dense(rows // shrink, features), quick=shrink > 1)
    table.summarize()


def passes(shrink: int) -> None:
    shapes = [(1_000_000, 2), (1_000_000, 20), (500_000, 100), (60_000, 784), (5000, 100)]
    dense_shapes("", shapes, shrink)


def other_shapes(shrink: int) -> None:
    shapes = [(700_000, 7), (200_000, 47), (30_000, 1234), (300, 30)]
    dense_shapes(", on other shapes", shapes, shrink)


def through_train(shrink: int) -> None:
    """The time is the one that `train` reports for its fit, and the quality is not judged again."""
    table = Table(f"{EPOCHS} shuffled passes through `train`, against scikit-learn in float32")
    for rows, features in ((600_000, 7), (300_000, 30), (100_000, 100), (40_000, 300)):
        x, y = dense(rows // shrink, features)
        data = write_csv(Path("data.csv"), x, y)
        for name in MODELS:

            def once(name: str = name, data: Path = data) -> Run:
                run = ours(
                    "train",
                    data,
                    "--model",
                    name,
                    "--epochs",
                    EPOCHS,
                    "-o",
                    "m",
                    "--json",
                    once=True,
                )
                return Run(json.loads(run.result)["model"]["fit_seconds"], run.megabytes)

            peer = fit_scikit(name, scikit_model(name, len(y), shuffle=True), x, y)
            table.add(f"{describe(x)} {name}", median_of(once), peer)
    table.summarize()


def bandwidth(shrink: int) -> None:
    table = Table("An ordered perceptron pass against one thread's quickest read of the same rows")
    threads = torch.get_num_threads()
    for features in (100, 784):
        x, y = dense(100_000_000 // features // min(shrink, 4), features)
        mine = fit_python(Settings("perceptron", EPOCHS, shuffle=False), x, y)
        mine.seconds /= EPOCHS
        torch.set_num_threads(1)
        reads = [call(read) for read in (torch.from_numpy(x).sum, x.max, x.view(np.int32).max)]
        torch.set_num_threads(threads)
        read = min(reads, key=lambda run: run.seconds)
        speeds = f"{x.nbytes / mine.seconds / 1e9:.1f} of {x.nbytes / read.seconds / 1e9:.1f} GB/s"
        table.add(f"{len(x)}×{features}: {speeds}", mine, read)


def sparse_passes(shrink: int) -> None:
    for title, (x, y) in {
        "75 non-zeros a row": sparse(200_000 // shrink, 50_000, 75),
        "like text": text_like(100_000 // shrink, 30_000, 120),
    }.items():
        table = Table(f"{EPOCHS} sparse passes against scikit-learn, {title}")
        add_passes(table, x, y, quick=shrink > 1)
        table.summarize()


def pocket(shrink: int) -> None:
    table = Table(f"{EPOCHS} passes with a pocket, against a loop of partial_fit and score")
    for x, y in (dense(500_000 // shrink, 100), dense(5000, 20)):
        save_for_native(x, y)
        add_pass(table, "pocket", x, y, shuffle=False, native=True)


def classes(shrink: int) -> None:
    table = Table(f"10 classes, {EPOCHS} passes, against scikit-learn on all threads")
    x, y = dense(60_000 // shrink, 784, classes=10)
    save_for_native(x, y)
    add_pass(table, "perceptron", x, y, shuffle=True, native=True)
