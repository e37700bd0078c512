import pytest
import torch
import torch_perceptron as tp
from conftest import ROOT
from safetensors.torch import load_file
from torch import nn
from torch_perceptron import Perceptron


def bars():
    """Images of two channels, in which the class says which row is bright."""
    y = torch.arange(300) % 3
    x = torch.rand(300, 2, 6, 8, generator=torch.Generator().manual_seed(0))
    x[torch.arange(300), 0, 2 * y] += 1
    return x, y


def test_a_rule_in_python_trains_as_the_same_rule_in_cpp_and_keeps_its_state():
    kept = []

    def backward(feedback):
        feedback.state = feedback.next_weight
        kept.append(feedback)
        return feedback.near_threshold(feedback.send_back(feedback.next_weight))

    x, y = tp.make_moons(200)
    mine, built_in = (
        tp.MultilayerPerceptron(2, hidden=[16, 8], rule=rule, skip_right_rows=True, init_seed=0)
        for rule in (backward, "backward")
    )
    for network in (mine, built_in):
        network.fit(x, y, max_epochs=3)
    assert mine.layer0.weight.equal(built_in.layer0.weight)
    assert mine.state_dict()["rule_state0"].shape == (8, 16)
    with pytest.raises(ValueError, match="step is over"):
        kept[0].error_for(x)
    before = mine.layer0.weight.clone()
    for rule, error in [(lambda _: 1 / 0, ZeroDivisionError), (lambda _: 3, TypeError)]:
        mine.rule = rule
        with pytest.raises(error):
            mine.fit(x, y)
    assert mine.layer0.weight.equal(before)


def test_a_network_trains_layers_of_your_own_in_place():
    x = torch.randn(200, 16, generator=torch.Generator().manual_seed(0))
    y = x.view(-1, 4, 4)[:, :2].mean((1, 2)) > 0
    layers = [tp.ConvPerceptron(1, 16, image=(4, 4)), Perceptron(64)]
    network = tp.MultilayerPerceptron(16, layers=layers, init_seed=0)
    for t in range(300):
        network.step(x, y, schedule=1 - t / 300)
    assert layers[1].predict(layers[0](x.view(-1, 1, 4, 4)).flatten(1)).equal(network.predict(x))
    assert (network.predict(x) == y).float().mean() > 0.85


def test_any_optimizer_and_scheduler_can_take_the_step():
    x, y = tp.make_moons(400)
    network = tp.MultilayerPerceptron(2, hidden=[32, 32], rule="direct", init_seed=0)
    optimizer = torch.optim.Adagrad(network.parameters(), lr=0.1)
    scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 300)
    for _ in range(300):
        optimizer.zero_grad()
        mistakes = network.backward(x, y)
        optimizer.step()
        scheduler.step()
    assert mistakes < 12  # A line gets about 48 wrong.


@pytest.mark.parametrize("name", ["multilayer:activation=relu", "backprop"])
def test_backward_adds_autograds_gradient(name):
    x, y = bars()
    options = {"hidden": "conv4x2+8", "image": "6x8x2", "output_error": "cross-entropy"}
    network = tp.make_model(name, 96, 3, init_seed=0, **options).double()
    network.step(x := x.double(), y)
    network.backward(x, y)
    network.backward(x, y)
    twice = [parameter.grad for parameter in network.parameters()]
    loss = nn.functional.cross_entropy(network.requires_grad_().decision_function(x), y)
    torch.testing.assert_close(twice, list(torch.autograd.grad(2 * loss, network.parameters())))


def test_a_sequential_of_the_layers_gives_the_networks_scores():
    x, y = bars()
    network = tp.MultilayerPerceptron(96, 3, hidden="conv8x2+16", image="6x8x2", init_seed=0)
    network.fit(x, y, max_epochs=30)
    first, second, dense, output = network.layers
    stack = nn.Sequential(first, second, nn.Flatten(), dense, tp.Scores(output))
    torch.testing.assert_close(stack(x), network.decision_function(x))
    assert stack(x).argmax(1).equal(network.predict(x))
    assert (network.predict(x) == y).float().mean() > 0.95


def test_train_and_compare_take_images():
    x, y = bars()
    pipeline = tp.train((x.numpy(), y), model="multilayer", hidden="conv8+16", epochs=30)
    assert (pipeline.predict(x) == y.numpy()).mean() > 0.95
    result = tp.compare((x, y), models=["multilayer"], hidden="conv8+16", epochs=30, repeats=2)
    assert result.model("multilayer").test_accuracy > 0.9


def test_a_state_dict_of_format_3_gives_the_same_scores():
    path = ROOT / "tests/fixtures/v3/bars-convolution.safetensors"
    saved = {key: value for key, value in load_file(path).items() if "encoder" not in key}
    network = tp.MultilayerPerceptron(72, 3, hidden="conv3+5", image="6x6x2")
    network.load_state_dict(saved)
    pipeline, rows = tp.load(path), path.with_name("bars.csv")
    scores = network.decision_function(pipeline.transform(rows))
    assert scores.numpy() == pytest.approx(pipeline.decision_function(rows), abs=1e-5)


def test_a_tuned_sweep_of_a_python_rule_becomes_a_frame():
    mine = tp.network_spec("mine", lambda feedback: None, tuning={"hidden_gain": [2, 3]}, epochs=3)
    result = tp.compare(
        generate="moons", models=[mine], sweep={"hidden": [4, [8, 8]]}, tune=True, repeats=2
    )
    frame = result.to_frame()
    assert list(frame) == ["model", "repeat", "seed", "hidden", "accuracy", "fit_seconds"]
    assert frame.hidden.tolist() == [4, 4, "8+8", "8+8"]
    assert result.models[0].tuned == {"hidden_gain": 2}  # Frozen layers tie, so the first wins.
    with pytest.raises(TypeError, match="one option and its values"):
        tp.compare(sweep={"hidden": "4,8"})
