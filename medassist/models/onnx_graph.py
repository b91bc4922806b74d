"""Writes `encoder.onnx`: the encoder's steps, with the names and shapes of its weights but not their values.

One small file thus serves every checkpoint, and a start neither exports a model nor imports `onnx`.
After a change to the encoder, run `python -m medassist.models.onnx_graph`.
"""

from typing import Any

from onnx import NodeProto, TensorProto, helper

from medassist.models.cpu_encoder import GRAPH
from medassist.models.encoder import Encoder

_OPSET, _IR_VERSION = 17, 8
_NORM_PARTS = ("weight", "bias", "running_mean", "running_var")


class _Steps:
    """Each method adds a step, and gives the name of its output."""

    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = str(len(self.nodes))
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def convolve(self, cells: str, name: str, **attributes: Any) -> str:
        return self.add("Conv", cells, f"{name}.weight", **attributes)

    def norm_relu(self, cells: str, name: str) -> str:
        parts = (f"{name}.{part}" for part in _NORM_PARTS)
        return self.add("Relu", self.add("BatchNormalization", cells, *parts))


def encoder_graph() -> bytes:
    """From `scaled`, (views, 1, size, size), to (views, cells, cells, FEATURES)."""
    features, steps = Encoder(labels=1).features, _Steps()
    cells = steps.norm_relu(steps.convolve("scaled", "conv0", strides=[2, 2], pads=[3] * 4), "norm0")
    cells = steps.add("MaxPool", cells, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for name, part in features.named_children():
        if name.startswith("denseblock"):
            for layer in part:
                cells = _dense_layer(steps, cells, f"{name}.{layer}")
        elif name.startswith("transition"):
            # Pooling first gives the same result for a quarter of the work.
            normed = steps.norm_relu(cells, f"{name}.norm")
            pooled = steps.add("AveragePool", normed, kernel_shape=[2, 2], strides=[2, 2])
            cells = steps.convolve(pooled, f"{name}.conv")
    output = steps.add("Transpose", steps.norm_relu(cells, "norm5"), perm=[0, 2, 3, 1])
    graph = helper.make_graph(
        steps.nodes,
        "encoder",
        [helper.make_tensor_value_info("scaled", TensorProto.FLOAT, ["views", 1, "size", "size"])],
        [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
        [_blank(name, value.shape) for name, value in features.state_dict().items() if value.ndim],
    )
    opsets = [helper.make_opsetid("", _OPSET)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION).SerializeToString()


def _dense_layer(steps: _Steps, cells: str, name: str) -> str:
    squeezed = steps.convolve(steps.norm_relu(cells, f"{name}.norm1"), f"{name}.conv1")
    grown = steps.convolve(steps.norm_relu(squeezed, f"{name}.norm2"), f"{name}.conv2", pads=[1] * 4)
    return steps.add("Concat", cells, grown, axis=1)


def _blank(name: str, shape: tuple[int, ...]) -> TensorProto:
    blank = TensorProto(
        name=name, data_type=TensorProto.FLOAT, dims=shape, data_location=TensorProto.EXTERNAL
    )
    blank.external_data.add(key="location", value="checkpoint")
    return blank


if __name__ == "__main__":
    GRAPH.write_bytes(encoder_graph())
