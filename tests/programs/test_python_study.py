"""train, compare, evaluate and load from Python."""

import pickle
import re
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
import torch
import torch_perceptron as tp
from conftest import FRUIT, ROOT, as_json, perceptron

BARE = "banknote_authentication.csv breast-cancer-wisconsin.csv iris.csv mammography.csv"
TABLES = {
    "Telco-Customer-Churn.csv": {},
    "bank.csv": {"sep": ";"},
    "penguins.csv": {},
    **{name: {"header": None} for name in f"{BARE} optdigits.tra sonar.csv spambase.data".split()},
}


@pytest.mark.parametrize("name", TABLES)
def test_a_frame_in_any_column_order_gets_the_command_lines_predictions(public, name):
    file = public / "tables" / name
    label = ["--label", "species"] if name == "penguins.csv" else []
    perceptron("train", file, *label, "--model", "logistic", "-o", "model")
    expected = perceptron("predict", "model", file).stdout.splitlines()
    frame = pd.read_csv(file, **TABLES[name]).sample(frac=1, axis=1, random_state=0)
    assert [str(one) for one in tp.load("model").predict(frame)] == expected


def test_a_frame_gets_the_plan_and_the_model_of_its_csv():
    columns = {
        "count": [1, None, 3, 4, 9, 6],
        "size": [0.1, 2.5, float("nan"), 1.125, 3.0, 1e-9],
        'say, "why"': ["a,b", 'q"q', None, "a,b", "line\nbreak", "A,B"],
        "flag": [True, False, True, True, False, False],
        "price": ["$1,200", "$15", "$7.50", "$3", "$44", "$1,000"],
        "day": list(pd.date_range("2020-01-01", periods=6).date),
        "y": [1.0, 0.0, 1.0, 0.0, 0.0, 1.0],
    }
    frames = (
        pd.DataFrame(columns).astype({"count": "Int64", "size": "float32"}),
        pl.DataFrame(columns),
    )
    frames[0].to_csv("pandas.csv", index=False)
    frames[1].write_csv("polars.csv")
    for frame, file in zip(frames, ("pandas.csv", "polars.csv"), strict=True):
        perceptron("train", file, "--model", "svm", "-o", "theirs")
        pipeline = tp.train(frame, label="y", model="svm")
        pipeline.save("ours")
        assert Path("ours").read_bytes() == Path("theirs").read_bytes()
        assert pipeline.predict(frame).tolist() == columns["y"]


def test_a_frames_cells_are_never_taken_for_separators_headers_or_blank_lines():
    columns = {"tags; all": ["a;b", "c;d"] * 6, "n": [1.5, 7.0] * 6, "y": [0, 1] * 6}
    assert tp.train(columns, label="y").transform(columns).shape == (12, 3)
    numbers = tp.train({"v": [1, 2, 8, 9.5], "y": [0, 0, 1, 1]}, label="y")
    assert len(numbers.predict({"v": [1, 9, np.nan, np.nan]})) == 4
    words = tp.train({"t": ["t", "u"] * 6, "y": [0, 1] * 6}, label="y")
    assert words.predict({"t": ["u", "t", "t"]}).tolist() == [1, 0, 0]


def test_one_class_against_the_rest_is_scored_on_arrays_too():
    x, y = np.array([[0.5], [1.25], [9.0]] * 4), np.array(["a", "b", "c"] * 4)
    pipeline = tp.train({"x": x[:, 0], "y": y}, label="y", positive="c", model="svm")
    assert tp.evaluate(pipeline, (x, y)).accuracy == 1
    with pytest.raises(ValueError, match="only one"):
        tp.train((x, y), model="svm", C=3, tune=True)


def test_arrays_of_every_kind_give_one_model_and_keep_their_labels():
    x, y = tp.make_moons(100, dtype=torch.float64)
    names = np.array(["no", "yes"])[y]
    expected = tp.train((x, y), model="logistic", scale="none").decision_function(x)
    for rows in (x.numpy(), scipy.sparse.coo_matrix(x.numpy()), pd.DataFrame(x), x.tolist()):
        pipeline = tp.train(rows, label=names, model="logistic", scale="none")
        assert pipeline.decision_function(rows) == pytest.approx(expected, abs=1e-2)
        assert pipeline.predict(rows).tolist() == ["yes" if s >= 0 else "no" for s in expected]
        assert pipeline.predict_proba(rows)[:, 1] == pytest.approx(
            1 / (1 + np.exp(-expected)), abs=1e-2
        )
        assert (
            tp.evaluate(pipeline, rows, names).accuracy == (pipeline.predict(rows) == names).mean()
        )


def test_compare_gives_the_command_lines_fields_and_shows_itself():
    result = tp.compare(
        pd.read_csv(FRUIT), label="fruit", models=["perceptron", "svm"], C=10, repeats=9
    )
    theirs = as_json("compare", FRUIT, "--models", "perceptron,svm", "-C", 10, "--repeats", 9)
    assert result.verdict == theirs["verdict"]
    assert result.model("svm").difference == theirs["models"][1]["difference"]
    assert re.search("<table>.*<img", result._repr_html_(), re.DOTALL)
    assert result.figure("repeats")._repr_png_()[0].startswith(b"\x89PNG")
    result.save_report("report.html")
    assert "Predicting fruit" in Path("report.html").read_text()


class Net(torch.nn.Module):
    def __init__(self, features, outputs):
        super().__init__()
        self.body = torch.nn.Sequential(
            torch.nn.Linear(features, 16), torch.nn.Tanh(), torch.nn.Linear(16, outputs)
        )

    def forward(self, x):
        return self.body(x)

    def fit(self, x, y):
        adam = torch.optim.Adam(self.parameters(), 0.1)
        for _ in range(60):
            adam.zero_grad()
            torch.nn.functional.binary_cross_entropy_with_logits(
                self(x)[:, 0], y.float()
            ).backward()
            adam.step()


def test_a_module_of_your_own_is_compared_saved_and_loaded():
    runs = [tp.compare(generate=tp.make_xor, models=["svm", Net], repeats=6) for _ in range(2)]
    assert runs[0].best == "Net" and runs[0].model("Net").difference.significant
    assert runs[0].model("Net").means == runs[1].model("Net").means
    x, y = tp.make_xor(100)
    pipeline = tp.train((x, y), model=Net)
    pipeline.save("model")
    loaded = tp.load("model", models=[Net])
    assert (loaded.decision_function(x) == pipeline.decision_function(x)).all()
    assert loaded.module.body[0].weight.equal(pipeline.module.body[0].weight)


def test_a_trained_module_forgets_its_rows_before_it_is_compared():
    x = torch.randn(60, 80, generator=torch.Generator().manual_seed(0))
    y, seen = torch.arange(60) % 2, tp.Perceptron(80)
    assert seen.fit(x, y).converged
    result = tp.compare((x, y), models={"seen": seen, "perceptron": "perceptron"}, repeats=20)
    assert result.model("seen").mean_test_accuracy < 0.7


def test_evaluate_takes_the_label_column_that_it_is_given_and_a_pipeline_pickles():
    fruit = pd.read_csv(FRUIT)
    pipeline = pickle.loads(
        pickle.dumps(tp.train(fruit.iloc[:, :3], fruit[["fruit"]], model="svm"))
    )
    assert pipeline.evaluate(fruit, label="fruit").accuracy == 1
    assert pipeline.evaluate(fruit.assign(other="apple"), label="other").accuracy == 1 / 3


def test_a_pipelines_module_keeps_its_own_rule():
    def rule(_):
        return None

    assert tp.train(FRUIT, model=tp.network_spec("mine", rule), epochs=1).module.rule is rule


def test_training_goes_on_from_a_pipeline():
    first = tp.train(FRUIT, model="logistic-sgd", epochs=2)
    assert tp.train(FRUIT, start=first, epochs=5).module.counters.tolist() == [12 * 7, 7]


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: tp.train(FRUIT, label="kind"), "`label` 'kind' is not a column"),
        (lambda: tp.train(FRUIT, modle="svm"), "no model has an option 'modle'"),
        (lambda: tp.train(np.eye(3)), "needs labels"),
        (lambda: tp.train(FRUIT, skip_lines="1"), "`skip_lines` cannot be"),
        (lambda: tp.train(FRUIT).predict(np.eye(3)), "Give a file or a data frame"),
        (lambda: tp.train(FRUIT).predict_proba(FRUIT), "gives no probabilities"),
        (lambda: tp.compare(FRUIT, metric="speed"), "`metric` needs one of accuracy"),
        (lambda: tp.compare(FRUIT, models=[torch.nn.Linear]), "method fit"),
    ],
)
def test_a_mistake_gets_a_message_that_says_what_to_do(call, advice):
    with pytest.raises((TypeError, ValueError), match=re.escape(advice)):
        call()


@pytest.mark.parametrize("name", ["lesson", "new_rule"])
def test_the_notebooks_run_and_draw(name):
    notebook = nbformat.read(ROOT / f"examples/{name}.ipynb", as_version=4)
    nbclient.execute(notebook)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    shown = {kind for cell in code for output in cell.outputs for kind in output.get("data", ())}
    assert {"image/png", "text/html"} <= shown
    assert name == "lesson" or sum(len(cell.source.splitlines()) for cell in code) < 30
