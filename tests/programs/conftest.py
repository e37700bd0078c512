import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BIN = ROOT / "build/bin"
FRUIT = ROOT / "tests/fixtures/fruit.csv"


def run(*command, status=0, **options):
    result = subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, timeout=900, **options
    )
    assert result.returncode == status, result.stdout[-3000:] + result.stderr[-3000:]
    return result


def perceptron(*arguments, **options):
    return run(BIN / "perceptron", *arguments, **options)


def as_json(*arguments, **options):
    return json.loads(perceptron(*arguments, "--json", **options).stdout)


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def public():
    if "PERCEPTRON_TEST_DATA" not in os.environ:
        pytest.skip("PERCEPTRON_TEST_DATA is not set")
    return Path(os.environ["PERCEPTRON_TEST_DATA"])
