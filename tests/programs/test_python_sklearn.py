import numpy as np
import pytest
import torch_perceptron as tp
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from torch_perceptron import sklearn as ours


@pytest.mark.parametrize("name", ours.__all__)
def test_scikit_learns_own_checks_pass(name):
    estimator = getattr(ours, name)()
    if getattr(estimator, "solver", None) == "exact":
        reason = "It stops at a duality gap of 1e-6, and the check wants scores within 1e-7."
    else:
        reason = "It learns row by row, so one step twice as long is not two steps."
    checks = (f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse"))
    check_estimator(estimator, expected_failed_checks=dict.fromkeys(checks, reason))


def test_weighted_logistic_regression_has_scikit_learns_optimum():
    x, y = (part.numpy() for part in tp.make_blobs(200))
    weights = np.arange(200) % 3
    mine, theirs = (
        kind(C=0.1, class_weight={1: 2}).fit(x, y, sample_weight=weights)
        for kind in (ours.LogisticClassifier, LogisticRegression)
    )
    assert mine.predict_proba(x) == pytest.approx(theirs.predict_proba(x), abs=2e-3)


def test_a_grid_search_finds_the_kernel_that_the_rows_need():
    x, y = (part.numpy() for part in tp.make_circles(200))
    pipeline = make_pipeline(StandardScaler(), ours.KernelPerceptronClassifier(max_epochs=20))
    grid = {"kernelperceptronclassifier__kernel": ["linear", "rbf"]}
    search = GridSearchCV(pipeline, grid).fit(x, np.array(["out", "in"])[y])
    assert search.best_index_ == 1 and search.best_score_ > 0.95


def test_partial_fits_over_the_parts_are_one_pass_over_the_whole():
    x, y = (part.numpy() for part in tp.make_blobs(300))
    whole = ours.PerceptronClassifier(shuffle=False, max_epochs=1).fit(x, y)
    parts = ours.PerceptronClassifier(shuffle=False)
    for rows in np.split(np.arange(300), [1, 120]):
        parts.partial_fit(x[rows], y[rows], classes=[0, 1])
    assert parts.coef_ == pytest.approx(whole.coef_, rel=1e-4)
    assert not hasattr(ours.SVMClassifier(), "partial_fit")
