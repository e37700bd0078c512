"""The Python modules under PyTorch's modes and transforms."""

import copy

import pytest
import torch
from torch_perceptron import LinearSVM, LogisticRegression, Perceptron, Sign

X = torch.randn(2000, 50, generator=torch.Generator().manual_seed(0))
Y = X[:, 0] + X[:, 1] ** 2 > 1


@pytest.fixture(
    params=[
        lambda: Perceptron(50),
        lambda: Perceptron(50, variant="averaged"),
        lambda: LogisticRegression(50),
        lambda: LinearSVM(50, solver="sgd"),
    ]
)
def model(request):
    made = request.param()
    made.fit(X, Y, max_epochs=2)
    return made


def trained_further(model, x):
    model = copy.deepcopy(model)
    model.fit(x, Y, max_epochs=1)
    model.update(x, Y)
    return model.state_dict(), model.predict(x)


@pytest.mark.parametrize("mode", [lambda: torch.autocast("cpu"), torch.inference_mode])
@pytest.mark.parametrize("x", [X, (X * (X > 2.5)).to_sparse_csr()], ids=["dense", "sparse"])
def test_a_mode_changes_neither_training_nor_predictions(model, mode, x):
    expected = trained_further(model, x)
    with mode():
        torch.testing.assert_close(trained_further(model, x), expected, rtol=0, atol=0)
        model.fit(x, Y, max_epochs=1)  # This one was made outside the mode.
        model.update(x, Y)
        assert model(x).shape == (2000, 1)
    torch.testing.assert_close(model.state_dict(), expected[0], rtol=0, atol=0)


def test_a_body_gets_its_gradient_under_autocast(model):
    body = torch.nn.Linear(50, 50)
    with torch.autocast("cpu"):
        assert torch.nn.Sequential(body, model)(X).abs().eq(1).all()
        model.decision_function(body(X[:1])).sum().backward()
    torch.testing.assert_close(body.bias.grad, model.weight[0], rtol=0.01, atol=0)


def test_training_spoils_a_pending_backward_loudly(model):
    for step in (model.fit, model.update):
        pending = (torch.ones(50, requires_grad=True) * model.weight).sum()
        step(X, ~Y)
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            pending.backward()


def test_derivatives_are_those_of_a_linear_layer(model):
    _, tangent = torch.func.jvp(model.decision_function, (X[0],), (X[1],))
    torch.testing.assert_close(tangent, model.weight @ X[1])
    model.requires_grad_(True)
    for x in (X[:3], X[:3].to_sparse_csr()):
        model.zero_grad()
        model.decision_function(x).sum().backward()
        torch.testing.assert_close(model.weight.grad[0], X[:3].sum(0))
    model.fit(X, Y, max_epochs=1)
    model.reset_parameters()


def test_a_buffer_of_the_users_is_left_alone(model):
    expected, _ = trained_further(model, X)
    model.register_buffer("mine", torch.ones(3))
    torch.testing.assert_close(trained_further(model, X)[0], {**expected, "mine": torch.ones(3)})
    model.reset_parameters()
    assert model.mine.tolist() == [1, 1, 1]


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("x", [X, (10 * X).long()], ids=["float", "integer"])
def test_forward_exports_with_standard_operators_and_runs_on_meta(model, strict, x):
    network = torch.nn.Sequential(model, Sign(straight_through=True))
    batch = ({0: torch.export.Dim("batch")},)
    exported = torch.export.export(network, (x[:5],), dynamic_shapes=batch, strict=strict)
    calls = [str(node.target) for node in exported.graph.nodes if node.op == "call_function"]
    assert all(call.startswith("aten.") for call in calls)
    assert torch.equal(exported.module()(x), network(x))
    assert network.to("meta")(x.to("meta")).shape == (2000, 1)
