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
    """At our default gap, and at the loosest one that reaches the faster peer's objective."""
    who = min(peers, key=lambda key: peers[key].seconds)
    peer = peers[who]
    default = fit_python(Settings(name), x, y)
    label = f"{describe(x)} {name}, {who}"
    table.add(label, default, peer, loss=True, slack=1e-6, group="Python, at the default gap")
    for digits in range(1, 11):
        settings = Settings(name, tolerance=10.0**-digits)
        runs = {"Python": fit_python(settings, x, y)}
        if not runs["Python"].is_behind(peer, loss=True):
            break
    if not quick:
        runs["C++"] = fit_native(settings, x, y)
    for interface, run in runs.items():
        group = f"{interface}, at the peer's objective"
        table.add(f"  to a gap of 1e-{digits}, {interface}", run, peer, loss=True, group=group)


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
    models: dict[str, Any] = {
        "svm": svm.LinearSVC(loss="hinge"),
        "logistic": linear_model.LogisticRegression(),
    }
    for x, y in cases:
        x = x.astype(np.float64)
        save_for_native(x, y)
        for name, model in models.items():
            peers = {
                "LIBLINEAR": fit_liblinear(name, x, y),
                "scikit-learn": fit_scikit(name, model, x, y),
            }
            add_solver(table, name, x, y, peers, quick=shrink > 1)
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
