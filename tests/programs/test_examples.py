import re
from pathlib import Path

import pytest
from conftest import BIN, ROOT, run


def example(name, *arguments):
    return run(BIN / f"example_{name}", *arguments).stdout


def percentages(text):
    return [float(number) for number in re.findall(r"([\d.]+)%", text)]


def test_quickstart_is_the_readmes_snippet():
    assert (ROOT / "examples/quickstart.cpp").read_text() in (ROOT / "README.md").read_text()
    assert "converged: true\nf(3, 2) = 1\n" in example("quickstart")


def test_blog_prints_the_posts_mean_and_deviation(public):
    text = example("blog", public / "blog/perceptron_toydata.txt")
    assert "(0.07000000, 0.20385714)" in text
    assert "(2.24407919, 2.27913724)" in text
    assert "the maximum is 0.10950" in text


def test_blog_converges_on_the_built_in_sample_and_draws_two_figures():
    assert "Converged" in example("blog")
    assert sorted(file.name for file in Path().iterdir()) == ["blog_boundary.png", "blog_data.png"]


def test_logic_gates_learns_three_and_explains_xor():
    text = example("logic_gates")
    assert "AND   learned in 18 updates: sign(3·a +2·b -4)" in text
    assert "XOR   not learned" in text
    assert "(0.5, 0.5)" in text


def test_generalization_lands_near_an_independent_simulation():
    row = re.findall(r"^ +70 .*", example("generalization"), re.MULTILINE)[1]
    perceptron, _, logistic, svm, widest = map(float, re.findall(r"([\d.]+) ±", row))
    for found, expected in [(perceptron, 2.6), (logistic, 1.9), (svm, 2.0), (widest, 2.5)]:
        assert abs(found - expected) < 0.25


def test_xor_needs_a_kernel_or_two_layers():
    line, kernel, layers = percentages(example("xor"))
    assert line < 80 and kernel > 97 and layers > 97


def test_from_scratch_ends_on_scikit_learns_weights():
    assert example("from_scratch").endswith("mistakes 0   w = (3, 2)   b = -4\nf(1, 1) = 1\n")


def test_the_custom_rule_is_compared_reported_and_reloaded():
    text = example("custom_rule")
    gain, low, high = map(
        float, re.findall(r"[+-]\d+\.\d+", re.findall("built-in rule: .*", text)[0])
    )
    built_in, mine = (
        percentages(re.findall(rf"^  {name} .*", text, re.MULTILINE)[0])[0]
        for name in ("multilayer", "my-rule")
    )
    assert gain == pytest.approx(mine - built_in, abs=0.02)
    assert high - low < 2  # Twenty repeats of 2,000 test rows settle it to within a point.
    assert percentages(text)[-1] > 95
    assert "my-rule" in Path("custom_rule.html").read_text()


def test_the_autograd_head_learns_a_nonlinear_boundary():
    assert percentages(example("autograd_head"))[-1] > 95


def test_the_rules_table_without_folders_says_what_it_needs():
    assert "FASHION_MNIST_DIR" in example("rules_table")


def test_mnist_without_a_folder_says_where_the_data_is():
    assert "train-images-idx3-ubyte.gz" in example("mnist")
