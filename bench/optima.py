"""The exact solvers in memory, through Python and through C++."""

from typing import Any

import numpy as np
from datasets import Matrix, dense, describe, sparse, text_like
from fitting import Settings, fit_liblinear, fit_native, fit_python, fit_scikit, save_for_native
from measure import Run, Table
from sklearn import linear_model, svm


def add_solver(
    table: Table, name: str, x: Matrix, y: Matrix, peers: dict[str, Run], quick: bool
) -> None:
    """Each side at its default tolerance. The peer is the faster one."""
    who = min(peers, key=lambda key: peers[key].seconds)
    runs = {"Python": fit_python(Settings(name), x, y)}
    if not quick:
        runs["C++"] = fit_native(Settings(name), x, y)
    for interface, run in runs.items():
        label = f"{describe(x)} {name}, {who}, {interface}"
        table.add(label, run, peers[who], loss=True, slack=1e-6, group=interface)


def add_solvers(table: Table, x: Matrix, y: Matrix, quick: bool) -> None:
    models: dict[str, Any] = {
        "svm": svm.LinearSVC(loss="hinge"),
        "logistic": linear_model.LogisticRegression(),
    }
    x = x.astype(np.float64)
    save_for_native(x, y)
    for name, model in models.items():
        peers = {
            "LIBLINEAR": fit_liblinear(name, x, y),
            "scikit-learn": fit_scikit(name, model, x, y),
        }
        add_solver(table, name, x, y, peers, quick)


def exact(shrink: int) -> None:
    table = Table("Exact solvers, float64, against the faster of LIBLINEAR and scikit-learn")
    cases = [
        dense(200, 5),
        dense(200_000 // shrink, 20),
        sparse(30_000 // shrink, 120, 12),
        sparse(100_000 // shrink, 50_000, 75),
    ]
    if shrink == 1:
        cases += [dense(5000, 100), dense(50_000, 100), dense(10_000, 784)]
        cases += [dense(1500, 33), text_like(60_000, 30_000, 120)]
    for x, y in cases:
        add_solvers(table, x, y, quick=shrink > 1)
    table.summarize()


def margins(shrink: int) -> None:
    table = Table("The maximum margin against SVC at C = 10⁶; quality is 1 / margin")
    for rows, features in ((100, 2), (5000 // shrink, 20), (2000 // shrink, 300)):
        x, y = dense(rows, features, noise=0)
        x = x.astype(np.float64)
        save_for_native(x, y)
        peer = fit_scikit("max-margin", svm.SVC(kernel="linear", C=1e6), x, y)
        add_solver(table, "max-margin", x, y, {"SVC": peer}, quick=shrink > 1)
    table.summarize()
