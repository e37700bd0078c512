"""What a scikit-learn user would write for each job of the command line. Prints an accuracy."""

import pickle
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import polars
from sklearn import linear_model, svm
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler


def read(path: str) -> tuple[Any, Any]:
    if path.endswith(".svm"):
        from sklearn.datasets import load_svmlight_file

        x, y = load_svmlight_file(path, n_features=30_000, zero_based=False)
        x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)  # for SVC
        return x, y
    frame = polars.read_csv(path)
    if frame.columns[0] == "text":
        return frame["text"].to_list(), frame[:, -1].to_numpy()
    return frame[:, :-1].to_numpy(order="c"), frame[:, -1].to_numpy()


def make(name: str, epochs: int, rows: int) -> Any:
    """With no epochs, it stops by its own default rule."""
    passes = {"max_iter": epochs, "tol": None} if epochs else {}
    if name == "multilayer":
        from sklearn.neural_network import MLPClassifier

        return MLPClassifier((256,), max_iter=epochs, random_state=0)
    return {
        "perceptron": linear_model.Perceptron(**passes),
        "averaged": linear_model.SGDClassifier(
            "perceptron", penalty=None, learning_rate="constant", eta0=1, average=True, **passes
        ),
        "logistic-sgd": linear_model.SGDClassifier("log_loss", alpha=1 / rows, **passes),
        "svm": svm.SVC(kernel="linear"),
        "max-margin": svm.SVC(kernel="linear", C=1e6),
        "kernel": svm.SVC(),
    }[name]


def train(path: str, name: str, epochs: str) -> float:
    x, y = read(path)
    scaler = MaxAbsScaler if path.endswith(".svm") else StandardScaler
    model = make_pipeline(scaler(copy=False), make(name, int(epochs), len(y))).fit(x, y)
    Path("peer.pickle").write_bytes(pickle.dumps(model))
    return np.nan


def train_text(path: str) -> float:
    from sklearn.feature_extraction.text import TfidfVectorizer

    model = make_pipeline(TfidfVectorizer(ngram_range=(1, 2), min_df=2), svm.LinearSVC())
    Path("peer.pickle").write_bytes(pickle.dumps(model.fit(*read(path))))
    return np.nan


def evaluate(path: str) -> float:
    return float(pickle.loads(Path("peer.pickle").read_bytes()).score(*read(path)))


def compare(path: str, repeats: str) -> float:
    from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score

    x, y = read(path)
    splits = StratifiedShuffleSplit(int(repeats), test_size=0.3, random_state=0)
    means = {
        name: cross_val_score(
            make_pipeline(StandardScaler(), make(name, 0, int(0.7 * len(y)))),
            x,
            y,
            cv=splits,
            n_jobs=-1,
        ).mean()
        for name in ("perceptron", "averaged", "logistic-sgd", "svm", "max-margin")
    }
    return float(np.mean(list(means.values())))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(globals()[sys.argv[1]](*sys.argv[2:]))
