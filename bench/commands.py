"""Whole processes: the command line, from file to file."""

import gzip
import json
import statistics
import sys
from pathlib import Path

import numpy as np
import polars
from datasets import dense, sparse, text_like, write_csv, write_libsvm
from measure import BIN, Run, Table, call, process
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

HERE = Path(__file__).resolve().parent


def ours(*arguments: object, once: bool = False) -> Run:
    return process(BIN / "perceptron", *arguments, once=once)


def peer(*arguments: object) -> Run:
    run = process(sys.executable, HERE / "peer.py", *arguments)
    run.quality = float(run.result)
    return run


def evaluate(data: Path) -> Run:
    run = ours("evaluate", "model", data, "--json")
    run.quality = json.loads(run.result)["accuracy"]
    return run


def add_training(table: Table, model: str, rows: Path, test: Path, epochs: int) -> None:
    """Quality is the accuracy on `test`."""
    mine = ours("train", rows, "--model", model, "--epochs", epochs, "-o", "model")
    theirs = peer("train", rows, model, epochs)
    scored = evaluate(test), peer("evaluate", test)
    mine.quality, theirs.quality = (run.quality for run in scored)
    table.add(f"train {model}, {epochs} epochs", mine, theirs, slack=0.002)
    table.add(f"evaluate {model}", *scored, slack=0.002)


def train(data: Path, model: str, *options: object) -> Run:
    """Quality is the accuracy on the same rows."""
    run = ours("train", data, "--model", model, "-o", "model", *options)
    run.quality = evaluate(data).quality
    return run


def liblinear(data: Path, *options: object) -> tuple[Run, Run]:
    """Its training and its predicting."""
    trained = process("liblinear-train", "-q", "-B", 1, *options, data, "peer.model")
    predicted = process("liblinear-predict", data, "peer.model", "peer.out")
    trained.quality = predicted.quality = float(predicted.result.split()[2][:-1]) / 100
    return trained, predicted


def add_liblinear(table: Table, data: Path, models: tuple[str, ...]) -> None:
    """The same objective on the same unscaled rows, and each side's default tolerance."""
    for model in models:
        solver = {"logistic": 0, "svm": 3}[model]
        trained, predicted = liblinear(data, "-s", solver)
        mine = train(data, model, "--scale", "none")
        table.add(f"train {model}, against liblinear-train -s {solver}", mine, trained, slack=0.002)
    mine = ours("predict", "model", data, "-o", "out")
    mine.quality = evaluate(data).quality
    table.add("predict, against liblinear-predict", mine, predicted, slack=0.002)


def in_vowpal_format(data: Path) -> Path:
    signs = {"0": "-1", "1": "1"}
    with data.open() as lines, data.with_suffix(".vw").open("w") as out:
        out.writelines(f"{signs[line[0]]} |{line[1:]}" for line in lines)
    return data.with_suffix(".vw")


def add_vowpal_wabbit(table: Table, data: Path, fresh: Path) -> None:
    """Logistic regression to a saved model. While behind on fresh rows, ours gets more passes."""
    python = BIN.parent / "env-vowpalwabbit/bin/python"
    program = (python, "-W", "ignore", "-m", "vowpalwabbit", "--quiet", "-d")
    theirs = process(*program, in_vowpal_format(data), "--loss_function", "logistic", "-f", "peer")
    process(*program, in_vowpal_format(fresh), "-t", "-i", "peer", "-p", "peer.out", once=True)
    with fresh.open() as lines:
        actual = [line[0] == "1" for line in lines]
    theirs.quality = float(np.mean((np.loadtxt("peer.out") >= 0) == actual))
    for epochs in range(1, 6):
        mine = train(data, "logistic-sgd", "--epochs", epochs)
        mine.quality = evaluate(fresh).quality
        table.add(
            f"{epochs} of logistic-sgd's passes, Vowpal Wabbit's 1", mine, theirs, slack=0.002
        )
        if not mine.is_behind(theirs, slack=0.002):
            break


def size(path: Path) -> str:
    return f"{path.stat().st_size / 1e6:.0f} MB"


def csv(shrink: int) -> None:
    data = write_csv(Path("data.csv"), *dense(470_000 // shrink, 50))
    table = Table(f"A {size(data)} CSV against polars, then scikit-learn")
    reading = process(BIN / "bench_native", "read", data, times_itself=True)
    table.add("read", reading, call(lambda: polars.read_csv(data).shape))
    add_training(table, "averaged", data, data, 10)


def libsvm(shrink: int) -> None:
    rows = 200_000 // shrink
    x, y = sparse(rows + rows // 5, 50_000, 75)
    data = write_libsvm(Path("data.svm"), x[:rows], y[:rows])
    table = Table(f"A {size(data)} LIBSVM file against scikit-learn's loader, and LIBLINEAR")
    reading = process(BIN / "bench_native", "read", data, times_itself=True)
    table.add("read", reading, call(lambda: len(load_svmlight_file(str(data)))))
    add_liblinear(table, data, ("svm", "logistic"))
    add_vowpal_wabbit(table, data, write_libsvm(Path("fresh.svm"), x[rows:], y[rows:]))


def small(shrink: int) -> None:
    table = Table("Files of 300 rows, where starting up is nearly all")
    data = write_csv(Path("data.csv"), *dense(300, 10))
    add_training(table, "averaged", data, data, 10)
    add_liblinear(table, write_libsvm(Path("data.svm"), *sparse(300, 100, 10)), ("logistic",))


def nonlinear(shrink: int) -> None:
    rows = 20_000 // shrink
    x, _ = dense(2 * rows, 10)
    y = (np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] > 0).astype(np.int64)
    known = write_csv(Path("train.csv"), x[:rows], y[:rows])
    test = write_csv(Path("test.csv"), x[rows:], y[rows:])
    table = Table(f"A nonlinear boundary, {rows}×10, against SVC and MLPClassifier")
    for model in ("kernel", "multilayer"):
        add_training(table, model, known, test, 50)  # the kernel's default here; SVC has no epochs


def nonlinear_sparse(shrink: int) -> None:
    rows = 5000 // shrink
    x, y = text_like(2 * rows, 30_000, 120)
    known, test = Path("train.svm"), Path("test.svm")
    dump_svmlight_file(x[:rows], y[:rows], str(known), zero_based=False)
    dump_svmlight_file(x[rows:], y[rows:], str(test), zero_based=False)
    table = Table(f"The same models on {rows}×30000 rows like text")
    for model, epochs in (("kernel", 50), ("multilayer", 5)):
        add_training(table, model, known, test, epochs)


def compare(shrink: int) -> None:
    table = Table("compare on 100 rows, against the same study in scikit-learn")
    sample = HERE.parent / "data/sample.csv"
    for repeats in (200, 1000) if shrink == 1 else (200,):
        mine = ours("compare", sample, "--repeats", repeats, "--json")
        models = json.loads(mine.result)["models"]
        mine.quality = statistics.mean(model["mean_test_accuracy"] for model in models)
        table.add(
            f"{repeats} splits, 5 models", mine, peer("compare", sample, repeats), slack=0.005
        )


def verdicts(shrink: int) -> None:
    print(process(BIN / "bench_verdicts", 300 // shrink, once=True).result)


def startup(shrink: int) -> None:
    table = Table("Starting up, against loading LibTorch into a program that does nothing")
    library = next((HERE.parent / ".env/lib").glob("libtorch_cpu.*"))
    loading = process("env", f"LD_PRELOAD={library}", "true")
    for option in ("--help", "--version"):
        table.add(option, ours(option), loading)


def memory(shrink: int) -> None:
    print("\n## The peak memory of predict and evaluate, in MB, at ten times the rows")
    for rows in (150_000 // shrink, 1_500_000 // shrink):
        data = write_csv(Path("data.csv"), *dense(rows, 20))
        Path("data.gz").write_bytes(gzip.compress(data.read_bytes(), 1))
        ours("train", data, "--model", "logistic", "-o", "model", once=True)
        for job in ("predict", "evaluate"):
            runs = {name: ours(job, "model", name, once=True) for name in ("data.csv", "data.gz")}
            piped = f"cat data.csv | {BIN / 'perceptron'} {job} model -"
            runs["a pipe"] = process("sh", "-c", piped, once=True)
            print(f"{job}, {rows} rows:", *(f"{n} {run.megabytes:.0f}" for n, run in runs.items()))


def growth(shrink: int) -> None:
    print("\n## Ten times the rows: the whole process (and less the cost of starting)")
    start = ours("--version")
    sizes = (150_000 // shrink, 1_500_000 // shrink)  # The smaller must stand out from starting.
    tables = [write_csv(Path(f"{rows}.csv"), *dense(rows, 20)) for rows in sizes]
    lists = [write_libsvm(Path(f"{rows}.svm"), *sparse(rows, 5000, 20)) for rows in sizes]
    models = "perceptron averaged pocket logistic-sgd svm-sgd logistic svm multilayer"
    jobs = [f"train --epochs 3 -o model --model {model}" for model in models.split()]
    jobs += ["predict model -o out", "evaluate model", "compare --repeats 1 --epochs 3"]
    cases = [(job, tables) for job in jobs] + [(job, lists) for job in (jobs[1], jobs[5], jobs[6])]
    for job, files in cases if shrink == 1 else cases[::4]:
        small, large = (ours(*job.split(), file) for file in files)
        times = (large.seconds - start.seconds) / max(small.seconds - start.seconds, 1e-3)
        memory = (large.megabytes - start.megabytes) / (small.megabytes - start.megabytes)
        print(
            f"{job:<50}{files[0].suffix}  {large.seconds:5.2f} s"
            f"  time {large.seconds / small.seconds:4.1f}x ({times:4.1f}x)"
            f"  memory {large.megabytes / small.megabytes:4.1f}x ({memory:4.1f}x)",
            flush=True,
        )
