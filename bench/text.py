"""From a CSV of free text to a saved model, against scikit-learn's TF-IDF and fastText."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from commands import HERE, evaluate, ours, size
from measure import Table, process

WORDS = 200_000


def reviews(rows: int, seed: int) -> list[tuple[str, int]]:
    """Sentences of 8 to 32 words by Zipf's law, labelled by the words' hidden weights."""
    teacher = np.random.default_rng(0)
    letters = np.array(list("abcdefghijklmnopqrstuvwxyz"))
    lengths = 2 + np.log2(np.arange(2, WORDS + 2)).astype(int) // 3
    words = np.array(["".join(teacher.choice(letters, length)) for length in lengths])
    weights = teacher.normal(size=WORDS)
    random = np.random.default_rng(seed)
    chances = 1 / np.arange(3, WORDS + 3)
    drawn = random.choice(WORDS, (rows, 32), p=chances / chances.sum())
    sentences = [
        row[:length] for row, length in zip(drawn, random.integers(8, 33, rows), strict=True)
    ]
    return [
        (" ".join(words[row]), int(weights[row].sum() + random.normal() > 0)) for row in sentences
    ]


def text(shrink: int) -> None:
    """Each side is timed once, at its defaults, with words and word pairs."""
    for name, rows, seed in (("train", 860_000 // shrink, 1), ("test", 20_000, 2)):
        data = reviews(rows, seed)
        Path(f"{name}.csv").write_text("text,label\n" + "".join(f"{t},{y}\n" for t, y in data))
        Path(f"{name}.txt").write_text("".join(f"__label__{y} {t}\n" for t, y in data))

    fasttext = (
        "fasttext supervised -input train.txt -output peer -wordNgrams 2 -thread 2 -verbose 0"
    )
    fast = process(*fasttext.split(), once=True)
    tested = subprocess.check_output(["fasttext", "test", "peer.bin", "test.txt"], text=True)
    fast.quality = float(tested.split()[3])
    scikit = process(sys.executable, HERE / "peer.py", "train_text", "train.csv", once=True)
    scikit.quality = float(
        process(sys.executable, HERE / "peer.py", "evaluate", "test.csv", once=True).result
    )

    table = Table(
        f"A {size(Path('train.csv'))} CSV of text to a saved model; quality on fresh rows"
    )
    for model in ("svm", "logistic"):
        mine = ours("train", "train.csv", "--model", model, "-o", "model", once=True)
        mine.quality = evaluate(Path("test.csv")).quality
        table.add(f"train {model}, against fastText", mine, fast, slack=0.002)
        table.add(
            f"train {model}, against TfidfVectorizer and LinearSVC", mine, scikit, slack=0.002
        )
