import math
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from conftest import ROOT, perceptron, run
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


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("perceptron", Perceptron(3, 3)),
        ("averaged", Perceptron(3, 3, variant="averaged")),
        ("pocket", Perceptron(3, 3, variant="pocket")),
        ("logistic-sgd", LogisticRegression(3, 3, solver="sgd")),
        ("svm", LinearSVM(3, 3)),
    ],
)
def test_the_same_seed_gives_the_state_of_the_cpp_module(name, model):
    x = torch.randn(50, 3, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    y = torch.arange(50) % 3
    rows = zip(x.tolist(), y.tolist(), strict=True)
    Path("rows").write_text("".join(f"{a},{b},{c},{label}\n" for (a, b, c), label in rows))
    perceptron("train", "rows", "--model", name, "--scale", "none", "--seed", 5, "-o", "model")
    saved = {key: value for key, value in load_file("model").items() if "encoder" not in key}
    model.double().fit(x, y, seed=5)
    torch.testing.assert_close(dict(model.state_dict()), saved, rtol=0, atol=0)
    model.load_state_dict(saved)


def test_contiguous_input_is_not_copied():
    x = torch.randn(20_000, 100)
    y = x[:, 0] > 0
    for model in (Perceptron(100), LinearSVM(100, solver="sgd"), LogisticRegression(100)):
        with torch.profiler.profile(profile_memory=True) as profile:
            model.fit(x, y, max_epochs=1)
        assert max(event.self_cpu_memory_usage for event in profile.events()) < x.nbytes / 2


def test_the_operators_pass_opcheck():
    def state():
        return list(Perceptron(2).state_dict().values())

    rule, baseline = ("plain", 0.5, 0.0, 1.0), (True, "sgd", 1.0, 1e-6, None)

    ops = torch.ops.perceptron
    options = (5, 0, True, None)
    tracked = GATE.clone().requires_grad_()
    for operator, arguments in [
        (ops.fit_perceptron, (state(), GATE, AND, *rule, *options)),
        (ops.fit_baseline, (state(), GATE, AND, *baseline, *options)),
        (ops.update_perceptron, (state(), GATE, AND, *rule)),
        (ops.update_baseline, (state(), GATE, AND, *baseline, None)),
        (ops.apply_error, (state(), GATE, AND.float(), *rule)),
        (ops.predict, (GATE, torch.ones(3, 2), torch.ones(3))),
        (ops.scores, (tracked, torch.ones(3, 2), torch.ones(3))),
    ]:
        torch.library.opcheck(operator.default, arguments)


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


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def test_two_workers_with_unequal_shards_end_with_one_separator(monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    place = ["--master-addr", "127.0.0.1", "--master-port", free_port()]
    text = run("torchrun", "--nproc-per-node", 2, *place, ROOT / "examples/distributed.py").stdout
    first, second = re.findall(r"(\d+) rows, converged (.*, 0 wrong.*)", text)
    assert first[0] != second[0] and first[1] == second[1]


WORKER = """
import os, sys, torch, torch.distributed as dist
from torch_perceptron import Perceptron, fit_distributed
rank, port, fate = int(sys.argv[1]), sys.argv[2], sys.argv[3]
dist.init_process_group("gloo", f"tcp://127.0.0.1:{port}", rank=rank, world_size=2)
model, x = Perceptron(2), torch.randn(50, 2)
if rank == 1 and fate == "dies":
    fit = model.fit
    model.fit = lambda *a, **k: os._exit(9) if model.counters[1] == 3 else fit(*a, **k)
if rank == 1 and fate == "has a NaN":
    x[0, 0] = torch.nan
fit_distributed(model, x, torch.arange(50) % 2, max_epochs=1000)
"""


@pytest.mark.parametrize("fate", ["dies", "has a NaN"])
def test_when_one_worker_fails_the_other_stops_with_an_error(fate, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    port = str(free_port())
    with subprocess.Popen([sys.executable, "-c", WORKER, "1", port, fate]):
        survivor = run(sys.executable, "-c", WORKER, 0, port, fate, status=1)
    assert "in fit_distributed" in survivor.stderr
