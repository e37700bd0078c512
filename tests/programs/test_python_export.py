"""Leaving with a model."""

import onnx
import onnxruntime
import pytest
import torch
import torch_perceptron as tp

X = torch.randn(200, 16, generator=torch.Generator().manual_seed(0)) + 3
Y = X[:, :3].argmax(1)


@pytest.mark.parametrize(
    "name",
    [
        "averaged",
        "kernel",
        "kernel:kernel=polynomial",
        "kernel:kernel=linear",
        "multilayer:hidden=conv4+8:image=4x4",
        "backprop:hidden=8",
    ],
)
def test_scores_export_with_standard_operators_and_agree_in_onnx_runtime(name):
    scaler, model = tp.Standardize(16).fit(X), tp.make_model(name, 16, 3, init_seed=0)
    model.fit(scaler(X), Y, max_epochs=3)
    whole = torch.nn.Sequential(scaler, tp.Scores(model)).eval()
    expected = model._call("checked_scores", scaler(X))  # as the C++ module gives them

    exported = torch.export.export(
        whole, (X[:5],), dynamic_shapes=({0: torch.export.Dim("batch")},)
    )
    calls = [str(node.target) for node in exported.graph.nodes if node.op == "call_function"]
    assert all(call.startswith("aten.") for call in calls)
    torch.testing.assert_close(exported.module()(X), expected, rtol=1e-4, atol=1e-3)

    axes = {"input_names": ["x"], "dynamic_axes": {"x": [0]}}
    torch.onnx.export(whole, (X[:5],), "model.onnx", dynamo=False, **axes)
    assert {node.domain for node in onnx.load("model.onnx").graph.node} == {""}
    session = onnxruntime.InferenceSession("model.onnx")
    (scores,) = session.run(None, {"x": X.numpy()})
    torch.testing.assert_close(torch.from_numpy(scores), expected, rtol=1e-4, atol=1e-3)
