import copy
import inspect
import math
import pickle
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
import torch
import torch_perceptron as tp
from conftest import perceptron, run
from safetensors.torch import load_file
from torch_perceptron import LinearSVM, LogisticRegression, Perceptron, Sign

GATE = torch.tensor([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
AND = torch.tensor([0, 0, 0, 1])


def test_and_is_learned_as_scikit_learn_learns_it():
    fitted, stepped = Perceptron(2), Perceptron(2)
    history = fitted.fit(GATE.to_sparse_csr(), AND, shuffle=False)
    updates = sum(stepped.update(GATE[t % 4], AND[t % 4]) for t in range(40))
    assert (history.converged, history.updates, updates) == (True, 18, 18)
    for model in (fitted, stepped):
        assert (model.weight.tolist(), model.bias.tolist()) == ([[3, 2]], [-4])
        assert model(GATE).flatten().tolist() == [-1, -1, -1, 1]


def test_bias_share_shortens_the_bias_step_in_every_method():
    x, y = torch.tensor([[4.0]]), torch.tensor([1])
    for step in (Perceptron.fit, Perceptron.update, lambda m, x, y: m.apply_error(x, 2 * y)):
        model = Perceptron(1, bias_share=0.25)
        step(model, x.clone().requires_grad_(), y)
        assert (model.weight.item(), model.bias.item()) == (4, 0.25)
        assert not model.weight.requires_grad


def test_an_infinite_c_gives_the_maximum_margin():
    model = LinearSVM(2, C=math.inf)
    model.fit(GATE, AND)
    assert [*model.weight[0], *model.bias] == pytest.approx([2, 2, -3], abs=1e-3)


def test_bad_input_raises_and_leaves_the_weights():
    model = Perceptron(2)
    with pytest.raises(ValueError, match="row 0, feature 0 is NaN"):
        model.fit(GATE / GATE, AND)
    assert not model.weight.any()
    with pytest.raises(ValueError, match="NaN"):
        model.predict(GATE / GATE)
    assert model(GATE / GATE).isnan().flatten().tolist() == [True, True, True, False]
    for call in (model, model.predict, lambda x: model.fit(x, AND)):
        with pytest.raises(RuntimeError, match="would round"):
            call(GATE.long() + 1_700_000_001)


NAMES = [spec.name for spec in tp.catalogue()]


def three_classes():
    y = torch.arange(50) % 3
    noise = torch.randn(50, 3, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    return noise + 6 * torch.eye(3)[y], y


@pytest.mark.parametrize(
    "name", [*NAMES, "perceptron:init=truncated-normal", "multilayer:binary=true"]
)
def test_the_same_seed_gives_the_state_of_the_cpp_module(name):
    x, y = three_classes()
    model = tp.make_model(name, 3, 3, init_seed=5)
    rows = zip(x.tolist(), y.tolist(), strict=True)
    Path("rows").write_text("".join(f"{a},{b},{c},{label}\n" for (a, b, c), label in rows))
    perceptron("train", "rows", "--model", name, "--scale", "none", "--seed", 5, "-o", "model")
    saved = {key: value for key, value in load_file("model").items() if "encoder" not in key}
    model.double().fit(x, y, seed=5)
    in_file = {
        key: value.flatten()[:0] if key.startswith("training_") else value
        for key, value in model.state_dict().items()
    }
    # The program may have another version of LibTorch, whose last digit can differ.
    torch.testing.assert_close(in_file, saved, rtol=1e-12, atol=1e-15)
    trained = tp.train((x, y), model=name, scale="none", seed=5).module
    torch.testing.assert_close(trained.state_dict(), model.state_dict(), rtol=0, atol=0)

    fresh = tp.make_model(name, 3, 3).double()
    fresh.load_state_dict(saved)
    for twin in (fresh, copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        torch.testing.assert_close(twin.decision_function(x), model.decision_function(x))
        assert twin.predict(x).equal(model.decision_function(x).argmax(1))


def test_keywords_are_the_catalogues_options_and_can_be_changed():
    assert inspect.signature(tp.KernelPerceptron).parameters["degree"].default == 3
    model = Perceptron(1)
    model.lr = 2
    model.update([[1.0]], [1])
    assert model.weight.item() == 4
    for name, value in (("lr", -1), ("variant", "pocket")):
        with pytest.raises((ValueError, AttributeError), match=name):
            setattr(model, name, value)
    assert (model.lr, model.variant) == (2, "plain")
    with pytest.raises(TypeError, match=r"no option 'rate'.*lr"):
        Perceptron(1, rate=1)
    with pytest.raises(ValueError, match="lr needs a positive number"):
        Perceptron(1, lr="fast")
    with pytest.raises(ValueError, match=r"one of .*pocket"):
        Perceptron(1, variant="voted")


def test_arrays_and_unsorted_sparse_rows_work_or_say_what_to_do():
    unsorted = scipy.sparse.csr_matrix(([1.0] * 4, [1, 0, 1, 0], [0, 0, 1, 2, 4]), shape=(4, 2))
    for x in (GATE.double().numpy(), GATE.tolist(), unsorted, GATE.numpy()[:, ::-1][:, ::-1]):
        model = Perceptron(2)
        model.fit(x, AND.numpy(), shuffle=False)
        assert model.weight.tolist() == [[3, 2]]
        assert model(x).flatten().tolist() == [-1, -1, -1, 1]
    parts = (unsorted.indptr, unsorted.indices, np.float32(unsorted.data))
    raw = torch.sparse_csr_tensor(*map(torch.tensor, parts), check_invariants=False)
    for call, advice in [
        (lambda: model.fit(raw, AND), "To sort them"),
        (lambda: model.fit(GATE.double(), AND), "Convert one of them"),
        (lambda: model.fit(GATE, list("abab")), "use `train`"),
        (lambda: model.fit("data.csv", AND), "expected numbers"),
        (lambda: model.fit(GATE, AND, max_epochs=2.5), "whole number"),
    ]:
        with pytest.raises((TypeError, ValueError), match=advice):
            call()
    model.bias = torch.nn.Parameter(torch.zeros(7))
    with pytest.raises(ValueError, match="'bias' must have shape"):
        model.fit(GATE, AND)


def test_margins_and_novikoffs_bound_on_the_and_gate():
    best = tp.max_margin(GATE, AND)
    assert best.margin == pytest.approx(8**-0.5, rel=1e-4)
    assert best.support_rows.tolist() == [1, 2, 3]
    assert tp.novikoff_bound(GATE, best.weight, best.bias) == pytest.approx(3 * 17, rel=1e-3)
    assert tp.max_margin(GATE, [0, 1, 1, 0]).separable is False


@pytest.mark.parametrize(
    "name", ["averaged", "logistic-sgd", "multilayer", "backprop", "multilayer:binary=true"]
)
def test_a_callback_sees_the_weights_and_its_checkpoint_resumes_exactly(name):
    x, y = tp.make_moons(300, noise=0.3)
    checkpoints = []

    def watch(epoch):
        wrong = (epoch.model.predict(x) != y).double().mean()
        epoch.history.curves.setdefault("mine", []).append(wrong)
        checkpoints.append(copy.deepcopy(epoch.model))

    model = tp.make_model(name, 2)
    history = model.fit(x, y, max_epochs=4, callbacks=[tp.record_error(x.numpy(), y), watch])
    assert history.curves["mine"] == pytest.approx(history.curves["validation_error"])
    checkpoints[1].fit(x, y, max_epochs=4, initial_epoch=2)
    torch.testing.assert_close(checkpoints[1].state_dict(), model.state_dict(), rtol=0, atol=0)
    stopped = model.fit(x, y, callbacks=[lambda epoch: setattr(epoch, "stop", True)])
    assert (stopped.stop, stopped.epochs) == ("callback", 1)


def test_other_threads_run_during_a_fit():
    x, y = tp.make_blobs(1000)
    ticks, done = [0], threading.Event()

    def tick():
        while not done.wait(0.001):
            ticks[0] += 1

    def watch(*_):
        if ticks[0] > 20:
            raise TimeoutError

    threading.Thread(target=tick, daemon=True).start()
    with pytest.raises(TimeoutError):
        Perceptron(2).fit(x, y, max_epochs=10**9, progress=watch)
    done.set()


@pytest.mark.parametrize(
    "job",
    [
        "(model := tp.Perceptron(300)).fit(x, y % 2, max_epochs=10**9)",
        "(model := tp.LinearSVM(300, 500, C=1e6)).fit(x, y)",
        "(model := tp.KernelPerceptron(300)).fit(x, y % 2, max_epochs=10**9)",
        "tp.compare((x, y % 2), models='multilayer', epochs=10**6)",
    ],
)
def test_ctrl_c_stops_a_long_job_and_leaves_the_model_untrained(job):
    """Left alone, each job would run for minutes or more, so the signal always comes first."""
    program = (
        "import os, signal, threading, torch, torch_perceptron as tp\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"  # A background job ignores it.
        "torch.manual_seed(0)\n"
        "x, y, model = torch.randn(100_000, 300), torch.arange(100_000) % 500, tp.Perceptron(1)\n"
        "try:\n"
        "    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()\n"
        f"    {job}\n"
        "except KeyboardInterrupt: print('stopped after', int(model.counters.sum()))"
    )
    assert run(sys.executable, "-c", program).stdout == "stopped after 0\n"


@pytest.mark.parametrize("solver", ["exact", "sgd"])
def test_a_baselines_update_steps_by_lr(solver):
    model = LogisticRegression(2, lr=0.5, solver=solver)
    model.update(torch.tensor([[1.0, 2.0]]), torch.tensor([1]))
    assert model.weight.tolist() == [[0.25, 0.5]]  # At a score of zero the gradient is ½.


def test_contiguous_input_is_not_copied():
    x = torch.randn(20_000, 100)
    y = x[:, 0] > 0
    for model in (Perceptron(100), LinearSVM(100, solver="sgd"), LogisticRegression(100)):
        with torch.profiler.profile(profile_memory=True) as profile:
            model.fit(x, y, max_epochs=1)
        assert max(event.self_cpu_memory_usage for event in profile.events()) < x.nbytes / 2


def test_a_sequential_with_the_layer_compiles_whole():
    network = torch.nn.Sequential(torch.nn.Linear(2, 8), Sign(), Perceptron(8))
    network[2].fit(network[:2](GATE), AND)
    assert torch.equal(torch.compile(network, fullgraph=True)(GATE), network(GATE))


def test_a_head_can_update_between_forward_and_backward():
    x = torch.tensor([[0.5, 3.0]], requires_grad=True)
    head = Perceptron(2)
    head.weight.fill_(2)
    features = Sign(straight_through=True)(x)
    scores = head.decision_function(features)
    assert head.update(features, torch.tensor([-1])) == 1
    scores.sum().backward()
    assert x.grad.tolist() == [[2, 0]]
