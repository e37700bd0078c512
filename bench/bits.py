"""A binary network's inference on one core, against float and int8 networks of its shape."""

import onnxruntime
import torch
from measure import BIN, Table, call, process
from onnxruntime.quantization import quantize_dynamic
from torch import nn
from torch_perceptron import MultilayerPerceptron


def bits(shrink: int) -> None:
    table = Table("784-1024-10 on 10,000 rows and one core, with the packing of the input")
    best, avx2, floats = (
        process(BIN / "bench_native", "bits", how, times_itself=True)
        for how in ("best", "avx2", "float")
    )
    table.add("C++, against the float network", best, floats)
    table.add("C++ held to AVX2, against the float network", avx2, floats)

    x = torch.rand(10_000, 784)
    ours = MultilayerPerceptron(784, 10, hidden=[1024], binary=True, input_bits=1)
    ours.fit(x[:100], torch.arange(100) % 10, max_epochs=1)
    peer = nn.Sequential(nn.Linear(784, 1024), nn.ReLU(), nn.Linear(1024, 10)).requires_grad_(False)
    axes = {"x": [0]}
    torch.onnx.export(peer, (x,), "float.onnx", input_names=["x"], dynamic_axes=axes, dynamo=False)
    quantize_dynamic("float.onnx", "int8.onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession("int8.onnx", options)

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    mine = call(lambda: ours.predict(x))
    blocks = x.split(500)  # Both peers are quicker so than on all the rows at once.
    table.add(
        "Python, against nn.Linear and ReLU",
        mine,
        call(lambda: [peer(b).argmax(1) for b in blocks]),
    )
    int8 = call(lambda: [session.run(None, {"x": b.numpy()})[0].argmax(1) for b in blocks])
    table.add("Python, against ONNX Runtime's int8", mine, int8)
    torch.set_num_threads(threads)
