"""The library as someone else's project meets it, outside the checkout."""

import os
import shutil
import sys
from pathlib import Path

import pytest
import torch
from conftest import ROOT, run

TOOLS = ROOT / ".env"
BUILD = ROOT / "build"


def configure_consumer(*settings):
    shutil.copytree(ROOT / "tests/consumer", "app", dirs_exist_ok=True)
    shutil.copy(ROOT / "examples/quickstart.cpp", "app")
    compiler = f"-DCMAKE_CXX_COMPILER={TOOLS}/bin/c++"
    run("cmake", "-S", "app", "-B", "out", "-G", "Ninja", "--fresh", compiler, *settings)


def assert_consumer_trains():
    run("cmake", "--build", "out", "-j", os.cpu_count())
    assert "converged: true" in run("out/app").stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a git repository, whatever has been committed."""
    folder = tmp_path_factory.mktemp("repository")
    for name in ("cmake", "data", "examples", "include", "python", "src"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("CMakeLists.txt", "LICENSE", "README.md", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "All"]):
        run(*git, *command)
    return folder.as_uri()


def test_a_project_trains_through_the_installed_package():
    run(TOOLS / "bin/cmake", "--install", BUILD, "--prefix", Path("prefix").resolve())
    prefixes = f"-DCMAKE_PREFIX_PATH={Path('prefix').resolve()};{TOOLS}"
    for torch_comes in ("before", "after", "never"):
        configure_consumer(prefixes, "-DTARGET=perceptron", f"-DTORCH_COMES={torch_comes}")
    assert_consumer_trains()


def test_a_project_trains_through_fetch_content_and_builds_nothing_else(repository):
    settings = [f"-DCMAKE_PREFIX_PATH={TOOLS}", f"-DREPOSITORY={repository}"]
    configure_consumer(*settings, "-DTARGET=perceptron", "-DTORCH_COMES=before")
    targets = run("ninja", "-C", "out", "-t", "targets", "all").stdout
    assert "libperceptron.so" in targets
    assert not any(word in targets for word in ("perceptron_cli", "example_", "test_nn"))

    others = ("fmt", "FastFloat", "nlohmann_json", "simdutf", "CLI11", "indicators")
    without = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in others]
    layers = ["-DPERCEPTRON_LAYERS_ONLY=ON", "-DTARGET=nn", "-DTORCH_COMES=after"]
    configure_consumer(*settings, *layers, *without)
    assert_consumer_trains()


def test_the_program_runs_from_the_unpacked_archive():
    run(TOOLS / "bin/cpack", "--config", BUILD / "CPackConfig.cmake", "-B", Path.cwd())
    shutil.unpack_archive(next(Path().glob("*.tar.gz")), "unpacked", filter="data")
    program = next(Path("unpacked").glob("*/bin/perceptron"))
    assert "max-margin" in run(program, "compare").stdout
    assert "LibTorch 2." in run(program, "--version").stdout
    assert str(BUILD / "lib") not in run("ldd", program).stdout


USER = """
import pathlib, torch, torch_perceptron as tp
rows = tp.make_blobs(100)
assert tp.train(rows).predict(rows[0]).shape == (100,)
tp.compare(rows, repeats=3).figure().save("figure.svg")
assert "<use " in pathlib.Path("figure.svg").read_text()  # letters from a font
print(tp.__file__, tp.version(), *pathlib.Path("/proc/self/maps").read_text().split())
"""


def test_pip_installs_from_a_git_url(repository):
    pip = [sys.executable, "-m", "pip", "install", "--no-build-isolation", "--no-deps"]
    run(*pip, "--no-index", "--target", "site", f"git+{repository}")
    printed = run(sys.executable, "-c", USER, env={**os.environ, "PYTHONPATH": "site"}).stdout
    assert "site/torch_perceptron/__init__.py" in printed


def test_the_wheel_needs_only_python_numpy_and_the_torch_that_built_it():
    release, bare = torch.__version__.partition("+")[0], Path("bare").resolve()
    manager = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
    python = "python={}.{}".format(*sys.version_info)
    packages = [python, f"pytorch={release}=cpu*", "numpy"]
    run(manager, "create", "-yq", "-p", bare, "--override-channels", "-c", "conda-forge", *packages)
    wheel = next(Path(sys.prefix).glob("wheel/*.whl"))
    pip = [sys.executable, "-m", "pip", "--python", bare / "bin/python"]
    run(*pip, "install", "--no-index", "--no-deps", wheel)

    done = run(bare / "bin/python", "-c", USER, env={"HOME": str(Path.cwd())})
    assert f"LibTorch {release}" in done.stdout and done.stderr == ""
    assert str(ROOT) not in done.stdout
    metadata = next(bare.glob("lib/python*/site-packages/torch_perceptron-*/METADATA"))
    assert f"Requires-Dist: torch=={release}\n" in metadata.read_text()
    other = "import torch; torch.__version__ = '2.0.0'; import torch_perceptron"
    assert "was built against torch" in run(bare / "bin/python", "-c", other, status=1).stderr
    shutil.rmtree(bare)
