import json
import re
import socket
import subprocess
import sys

import pytest
from conftest import ROOT, run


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
model, x = Perceptron(2), torch.randn(50, 2, generator=torch.Generator().manual_seed(rank))
if rank == 1 and fate == "dies":
    fit = model.fit
    model.fit = lambda *a, **k: os._exit(9) if model.counters[1] == 3 else fit(*a, **k)
if rank == 1 and fate == "has a NaN":
    x[0, 0] = torch.nan
try:
    fit_distributed(model, x, torch.arange(50) % 2, max_epochs=1000)
finally:
    dist.destroy_process_group()
"""


@pytest.mark.parametrize("fate", ["dies", "has a NaN"])
def test_when_one_worker_fails_the_other_stops_with_an_error(fate, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    port = str(free_port())
    with subprocess.Popen([sys.executable, "-c", WORKER, "1", port, fate]):
        survivor = run(sys.executable, "-c", WORKER, 0, port, fate, status=1)
    assert "in fit_distributed" in survivor.stderr


MIXER = """
import json, sys, torch, torch.distributed as dist, torch_perceptron as tp
rank, port = int(sys.argv[1]), sys.argv[2]
torch.set_num_threads(1)
dist.init_process_group("gloo", f"tcp://127.0.0.1:{port}", rank=rank, world_size=2)
shard, found = slice(0, 1500) if rank == 0 else slice(1500, None), {}
x, y = tp.make_blobs(5000)
for name in ("logistic", "svm"):
    exact, mixed = (tp.make_model(own, 2, C=0.01) for own in (name, name + "-sgd"))
    exact.fit(x, y)
    tp.fit_distributed(mixed, x[shard], y[shard], max_epochs=30)
    found[name] = mixed.objective(x, y) / exact.objective(x, y)
x, y = tp.make_moons(5000)
for name in ("multilayer", "backprop"):
    mixed = tp.make_model(name, 2, init_seed=0)
    tp.fit_distributed(mixed, x[shard], y[shard], max_epochs=40)
    found[name] = (mixed.predict(x) == y).double().mean().item()
dist.destroy_process_group()
print(json.dumps(found))
"""


def test_the_sgd_baselines_reach_the_optimum_of_all_shards_and_networks_learn(monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    port = str(free_port())
    command = [sys.executable, "-c", MIXER]
    with subprocess.Popen([*command, "1", port], stdout=subprocess.PIPE, text=True) as other:
        found = json.loads(run(*command, 0, port).stdout.splitlines()[-1])
        assert json.loads(other.stdout.read().splitlines()[-1]) == found
    assert max(found["logistic"], found["svm"]) < 1.01
    assert min(found["multilayer"], found["backprop"]) > 0.98
