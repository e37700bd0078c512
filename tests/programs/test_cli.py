import csv
import gzip
import json
import os
import random
import re
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import BIN, FRUIT, as_json, perceptron, run
from safetensors import safe_open

LABELS = "".join(line.split(",")[-1] for line in FRUIT.read_text().splitlines(True)[1:])


def test_compare_prints_one_json_object_with_the_promised_fields():
    result = as_json("compare", "--plot", "figure.svg")
    assert result["data"] == {
        "rows": 100,
        "features": 2,
        "classes": ["-1", "+1"],
        "separable": True,
    }
    names = [model["name"] for model in result["models"]]
    assert names == ["perceptron", "averaged", "logistic-sgd", "svm", "max-margin"]
    fields = "train_accuracy test_accuracy margin objective converged epochs updates fit_seconds"
    for model in result["models"]:
        assert {*fields.split(), "mean_test_accuracy"} <= model.keys()
    assert result["models"][0]["updates"] <= result["novikoff_bound"]
    assert result["models"][3]["epochs"] is None
    assert Path("figure.svg").exists()


def test_a_model_goes_from_train_through_predict_to_evaluate():
    trained = perceptron("train", FRUIT, "--model", "logistic", "-C", "100", "-o", "model")
    assert "melon: grams" in trained.stdout
    assert "One-hot encoded: color (4)" in trained.stderr
    assert perceptron("predict", "model", FRUIT).stdout == LABELS
    assert as_json("evaluate", "model", FRUIT)["confusion"] == (4 * np.eye(3)).tolist()
    perceptron("predict", "model", FRUIT, "--probabilities", "-o", "out.csv")
    chances = np.loadtxt("out.csv", delimiter=",", usecols=(1, 2, 3))
    assert chances.sum(axis=1) == pytest.approx(1)
    assert chances.argmax(axis=1).tolist() == [0] * 4 + [1] * 4 + [2] * 4


def test_the_posts_claim_is_one_command():
    result = as_json("compare", "--generate", "gap", "--sizes", "20,50,200", "--plot", "curve.svg")
    assert [size["train_rows"] for size in result["sizes"]] == [20, 50, 200]
    for size in result["sizes"]:
        assert size["models"][-1]["name"] == "max-margin"
        assert size["models"][-1]["difference"]["interval"][0] > 0
    assert "Learning curves" in Path("curve.svg").read_text()


def test_a_saved_threshold_decides_in_predict_and_evaluate():
    train = ("train", FRUIT, "--positive", "apple", "--model", "logistic", "-o", "model")
    trained = as_json(*train, "--threshold", 0.01)
    assert trained["model"]["threshold"] == pytest.approx(0.01)
    assert trained["weights"]["features"][0] == "grams"
    lines = perceptron("predict", "model", FRUIT, "--probabilities").stdout.splitlines()
    chances = [float(line.split(",")[2]) for line in lines]
    assert [line.startswith("apple") for line in lines] == [p >= 0.01 for p in chances]
    scored = as_json("evaluate", "model", FRUIT, "--plot", "roc.svg")
    assert scored["auc"] == scored["average_precision"] == 1 > scored["accuracy"]
    assert "AUC 1.000" in Path("roc.svg").read_text()


def test_a_loose_tolerance_stops_sooner_but_within_that_fraction_of_the_optimum():
    train = ("train", FRUIT, "--model", "svm", "-o", "model")
    best = as_json(*train)["model"]["objective"]
    assert best < as_json(*train, "--tolerance", 0.3)["model"]["objective"] <= best / (1 - 0.3)


def test_an_option_that_no_chosen_model_takes_is_named():
    done = perceptron("train", FRUIT, "--model", "svm", "-C", 2, "--hidden", 8, "-o", "model")
    assert "--hidden does nothing here. It is for multilayer, backprop." in done.stderr
    assert "-C does" not in done.stderr
    done = perceptron("compare", "--repeats", 2, "--gamma", 1, "--epochs", 5, "--seed", 1)
    assert done.stderr.count("does nothing") == done.stderr.count("--gamma does nothing") == 1


def test_a_model_takes_settings_of_its_own():
    models = as_json("compare", FRUIT, "--models", "svm:C=0.1,svm:C=10,svm", "-C", 2)["models"]
    assert [(m["name"], m["C"]) for m in models] == [
        ("svm:C=0.1", 0.1),
        ("svm:C=10", 10),
        ("svm", 2),
    ]


def test_networks_compare_with_curves_for_each_layer():
    names = ["backprop", "multilayer:rule=backward", "multilayer:rule=direct"]
    options = ["--hidden", "16,16", "--epochs", 4, "--repeats", 3, "--plot", "curves.svg"]
    backprop, backward, direct = as_json("compare", "--models", ",".join(names), *options)["models"]
    assert backward["curve_bands"].keys() - backprop["curve_bands"].keys() == {
        "layer0.angle",
        "layer1.angle",
    }
    assert backward["curves"]["layer0.angle"][-1] == pytest.approx(0, abs=1e-3)
    band = direct["curve_bands"]["layer1.angle"]
    assert len(band["mean"]) == 4 and 0 < band["low"][-1] < band["high"][-1]
    assert "Dead units" in Path("curves.svg").read_text()


def test_a_sweep_writes_the_same_results_as_csv_and_json_and_one_panel_at_a_size():
    sweep = [
        "--models",
        "multilayer,svm",
        "--sweep",
        "lr=0.001,0.01",
        "--epochs",
        5,
        "--repeats",
        2,
    ]
    figure = ["--plot", "f.svg", "--figure", "networks", "--panel", "test", "--size", "3.5x3"]
    result = as_json("compare", *sweep, *figure, "--results", "r.csv")
    with Path("r.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert rows == [{key: str(value) for key, value in row.items()} for row in result["results"]]
    assert [step["value"] for step in result["sweep"]] == [0.001, 0.01]
    mean = sum(float(row["accuracy"]) for row in rows[:2]) / 2
    assert result["sweep"][0]["models"][0]["mean_test_accuracy"] == pytest.approx(mean)
    assert "<desc>Test error. multilayer" in Path("f.svg").read_text()
    assert "as in hidden=16" in perceptron("compare", "--sweep", "hidden", status=2).stderr


def test_a_models_own_tuning_comes_before_the_flag():
    models = as_json("compare", FRUIT, "--models", "svm:tune=true,logistic", "-C", 7)["models"]
    assert models[0]["C"] != 7 == models[1]["C"]


def test_a_network_that_learns_nothing_says_so():
    Path("data").write_text("".join(f"1,{label}\n" for label in "aab" * 10))
    done = perceptron("train", "data", "--no-header", "--model", "multilayer", "-o", "model")
    assert "no better than guessing the commonest class" in done.stderr
    verdict = as_json("compare", "data", "--no-header", "--models", "backprop", "--repeats", 2)
    assert "backprop in 2 of 2 runs" in verdict["verdict"]


def test_a_convolution_takes_a_tables_rows_as_images(public):
    digits = public / "tables/optdigits"
    train = ("train", f"{digits}.tra", "--model", "multilayer", "--hidden", "conv16,64", "-o", "m")
    assert "needs the --image" in perceptron(*train, status=1).stderr
    perceptron(*train, "--image", "8x8")
    assert as_json("evaluate", "m", f"{digits}.tes")["accuracy"] > 0.965  # as scikit-learn's SVC


def test_a_binary_network_is_saved_as_bits_and_trains_further(public):
    digits = public / "tables/optdigits"
    model = "multilayer:binary=true:hidden=256:input_bits=4"
    perceptron("train", f"{digits}.tra", "--model", model, "-o", "m")
    with safe_open("m", "numpy") as file:
        assert file.get_tensor("bits0").nbytes == 4 * 64 * 256 / 8
    perceptron("train", f"{digits}.tra", "--from", "m", "--epochs", 1, "-o", "more")
    for name in ("m", "more"):  # scikit-learn's logistic regression gets 94.7%.
        assert as_json("evaluate", name, f"{digits}.tes")["accuracy"] > 0.947


def test_test_rows_can_have_a_labels_file_too():
    Path("rows").write_text("0.5\n1\n8\n9.5\n")
    Path("labels").write_text("a\na\nb\nb\n")
    command = ("compare", "rows", "--labels-file", "labels", "--test", "rows", "--models", "svm")
    assert "--test-labels-file" in perceptron(*command, status=1).stderr
    assert as_json(*command, "--test-labels-file", "labels")["test_rows"] == 4


def test_a_device_that_is_not_there_gets_a_clear_error():
    command = ("train", FRUIT, "--model", "multilayer", "--device", "cuda", "-o", "model")
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    assert "Leave --device out" in perceptron(*command, status=1, env=hidden).stderr


def test_numbers_are_decimal_and_a_comma_is_refused():
    trained = as_json("train", FRUIT, "--model", "svm-sgd", "--epochs", "010", "-o", "model")
    assert trained["model"]["epochs"] == 10
    assert as_json("compare", "--repeats", "010")["repeats"] == 10
    for flag in ("-C", "--lr", "--seed", "--threads", "--repeats", "--degree"):
        assert "without a comma" in perceptron("compare", flag, "1,5", status=2).stderr
    assert "with a point" in perceptron("compare", "--models", "svm:C=1,5", status=2).stderr


def test_the_librarys_advice_is_spelled_as_flags():
    Path("data").write_text("1,2,3\n4,5,6\n")
    assert (
        "--label 'x' is not"
        in perceptron("train", "data", "--label", "x", "-o", "m", status=1).stderr
    )
    Path("data").write_text("x,1\n2,0\n3,1\n4,0\n")
    assert (
        "pass --no-header; if not, pass --header."
        in perceptron("train", "data", "-o", "m", status=1).stderr
    )


def test_standard_output_is_appended_to_and_holds_nothing_else():
    perceptron("train", FRUIT, "--model", "svm", "-o", "model")
    for name in ("-", "/dev/stdout", "/dev/fd/1"):
        Path("log").write_text("earlier\n")
        with open("log", "a") as log:
            for job in (["predict", "model", FRUIT], ["train", FRUIT, "--model", "svm"]):
                subprocess.run([BIN / "perceptron", *job, "-o", name], stdout=log, check=True)
        expected = f"earlier\n{LABELS}".encode() + Path("model").read_bytes()
        assert Path("log").read_bytes() == expected
    assert sorted(os.listdir()) == ["log", "model"]


def test_an_output_that_cannot_be_written_is_refused_before_the_data_is_read():
    Path("locked").write_text("old")
    Path("locked").chmod(0o444)
    for output, cause in [
        ("locked", "read-only"),
        ("/proc/model", "cannot write"),
        (".", "folder"),
    ]:
        assert cause in perceptron("train", "absent.csv", "-o", output, status=1).stderr
    assert Path("locked").read_text() == "old"


def test_no_binary_looks_for_libraries_in_the_working_directory():
    for file in [*BIN.iterdir(), *BIN.parent.glob("lib*/libperceptron*")]:
        for path in re.findall(r"R(?:UN)?PATH.*\[(.*)\]", run("readelf", "-d", file).stdout):
            assert all(entry.startswith(("/", "$ORIGIN")) for entry in path.split(":")), file


def test_ids_come_in_front_of_each_prediction_as_text():
    perceptron("train", FRUIT, "--model", "svm", "-o", "model")
    Path("new").write_text('key,grams,color,sugar\n=1+1,150,red,11\n"a,b",1500,green,8\n')
    printed = perceptron("predict", "model", "new", "--id", "key,grams").stdout
    assert printed == 'key,grams,prediction\n\'=1+1,150,apple\n"a,b",1500,melon\n'
    header = perceptron("predict", "model", "new", "--id", 1, "--scores").stdout.splitlines()[0]
    assert header == "key,prediction,score_apple,score_lemon,score_melon"


def test_training_goes_on_from_a_saved_model_in_place():
    perceptron("train", FRUIT, "--model", "logistic-sgd", "--epochs", 2, "-o", "model")
    again = as_json("train", FRUIT, "--from", "model", "--epochs", 5, "-o", "model")["model"]
    assert (again["name"], again["epochs"]) == ("logistic-sgd", 5)
    with safe_open("model", "numpy") as file:
        assert file.get_tensor("counters").tolist() == [12 * 7, 7]
    perceptron("train", FRUIT, "--from", "model", "--label", 1, "-o", "model", status=2)


def test_a_few_more_rows_do_not_make_a_model_forget_the_rest(public):
    spam = public / "tables/spambase.data"
    Path("few").write_text("".join(spam.read_text().splitlines(True)[::230]))
    for model in ("averaged", "svm-sgd", "logistic-sgd"):
        before = as_json("train", spam, "--model", model, "-o", "m")["model"]["train_accuracy"]
        perceptron("train", "few", "--from", "m", "-o", "m")
        assert as_json("evaluate", "m", spam)["accuracy"] > before - 0.02


def test_a_file_that_is_cut_while_it_is_read_gets_a_message():
    perceptron("train", FRUIT, "-o", "model")
    for job in (["predict", "model"], ["train", "-o", "other"]):  # One reads it, and one maps it.
        attempts = (cut_while_reading(job) for _ in range(10))  # The job may end before the cut.
        status, message = next(attempt for attempt in attempts if attempt[0] != 0)
        assert status == 1 and b"cut short while it was being read" in message


def cut_while_reading(job):
    Path("rows").write_text("150,red,10.5\n" * 3_000_000)
    command = [BIN / "perceptron", *job, "rows", "--threads", "1"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        own = Path(f"/proc/{process.pid}")
        while process.poll() is None and "/rows" not in (own / "maps").read_text():
            if bytes_read(own) > 12_000_000:
                break
        os.truncate("rows", 0)
        message = process.stderr.read()
    return process.returncode, message


def bytes_read(process):
    return int((process / "io").read_text().split()[1])


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_long_file_gives_in_parts_what_its_rows_give_alone(newline):
    perceptron("train", FRUIT, "--model", "logistic", "-o", "model")
    header, *rows = FRUIT.read_text().splitlines()
    note = ',"' + f"a long note{newline}" * 40 + '"'  # Most cuts fall inside these quotes.
    rows = [row + note + newline for row in rows]
    text = (header + ",note" + newline + "".join(rows) * 5000).encode()
    Path("long").write_bytes(text)
    Path("long.gz").write_bytes(gzip.compress(text, 1))
    alone = perceptron("predict", "model", FRUIT).stdout
    for name in ("long", "long.gz"):
        done = perceptron("predict", "model", name)
        assert done.stdout == alone * 5000 and "60,000 rows, read in parts" in done.stderr
    whole, short = (as_json("evaluate", "model", name) for name in ("long", FRUIT))
    assert (whole["auc"], whole["log_loss"]) == pytest.approx((short["auc"], short["log_loss"]))
    Path("long").write_bytes(text + b"1,2")
    failed = perceptron("predict", "model", "long", status=1)
    assert f"line {2 + 60_000 * 41}:" in failed.stderr and failed.stdout == ""


def test_gzip_and_standard_input_give_the_same_model():
    Path("fruit.csv.gz").write_bytes(gzip.compress(FRUIT.read_bytes()))
    perceptron("train", FRUIT, "-o", "plain")
    perceptron("train", "fruit.csv.gz", "-o", "zipped")
    perceptron("train", "-", "-o", "piped", input=FRUIT.read_text())
    assert Path("plain").read_bytes() == Path("zipped").read_bytes() == Path("piped").read_bytes()


def test_safetensors_opens_a_model_and_its_tensors_reproduce_the_scores():
    perceptron("train", FRUIT, "--model", "svm", "-o", "model")
    with safe_open("model", "numpy") as file:
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        colors = json.loads(file.metadata()["encoding"])["columns"][1]["categories"]
    grams, _, sugar = ([150, 0, 10.5] - tensors["encoder.mean"]) / tensors["encoder.scale"]
    features = [grams, *(color == "red" for color in colors), sugar, 0]  # Its sugar is not missing.
    first_line = perceptron("predict", "model", FRUIT, "--scores").stdout.splitlines()[0]
    ours = [float(score) for score in first_line.split(",")[1:]]
    assert ours == pytest.approx(tensors["weight"] @ features + tensors["bias"], abs=1e-12)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "empty"),
        (b"1,a\n2,a\n", "one class"),
        (b"1,2,a\n3,b\n4,5,a\n", "line 2"),
        (b"1,a\ninf,b\n2,a\n", "infinite"),
        (random.Random(0).randbytes(5000), "binary"),
        ("a,b\n1,x\n".encode("utf-16"), "UTF-8"),
        (b"1 1:1\n-1 4000000000:1\n", "limit"),
        (gzip.compress(FRUIT.read_bytes())[:-20], "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_data_exits_with_1_names_the_cause_and_keeps_the_old_model(contents, cause):
    Path("bad").write_bytes(contents)
    Path("model").write_text("old")
    result = perceptron("train", "bad", "-o", "model", status=1)
    assert cause in result.stderr
    assert (result.stdout, Path("model").read_text()) == ("", "old")


def test_a_write_that_fails_leaves_the_old_file_and_no_draft():
    Path("model").write_text("old")
    result = perceptron(
        *("train", FRUIT, "-o", "model"),
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (600, 600)),
    )
    assert "cannot write model" in result.stderr
    assert (os.listdir(), Path("model").read_text()) == (["model"], "old")
    assert "No space left" in perceptron("train", FRUIT, "-o", "/dev/full", status=1).stderr


def test_an_output_that_is_an_input_is_refused():
    Path("data").write_text(FRUIT.read_text())
    Path("link").symlink_to("data")
    perceptron("train", "data", "-o", "model")
    for arguments in (
        ["train", "data", "-o", "link"],
        ["predict", "model", "data", "-o", "model"],
        ["compare", "data", "--report", "./data"],
    ):
        assert "one of the inputs" in perceptron(*arguments, status=1).stderr
    assert Path("data").read_text() == FRUIT.read_text()


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "fit",
        "train x",
        "compare --models tree",
        "compare --plot a.gif",
        "compare -C nan",
        "compare --epochs 0",
        "compare --test x",
        "compare x --generate gap",
        "compare --sizes 20,x",
        "compare --figure roc",
        "compare --seed -1",
        "compare --plot a.svg --report ./a.svg",
        "compare --json --report -",
        "predict a b --scores --probabilities",
    ],
)
def test_bad_usage_exits_with_2(arguments):
    assert perceptron(*arguments.split(), status=2).stderr


def test_every_public_file_trains_or_says_why_not(public):
    refused = {
        "svmlight_invalid.txt": "not a number",
        "svmlight_multilabel.txt": "Multilabel",
        "svmlight_invalid_order.txt": "one class",
    }
    files = [*public.glob("tables/*"), *public.glob("libsvm/*"), *public.glob("mnist/*images*")]
    files += [*public.glob("arff/*"), *public.glob("text/*")]
    for file in [*files, public / "blog/perceptron_toydata.txt"]:
        label = ["--label", "species"] if file.name == "penguins.csv" else []
        result = perceptron("train", file, *label, "-o", "m", status=int(file.name in refused))
        assert refused.get(file.name, "classes") in result.stderr
