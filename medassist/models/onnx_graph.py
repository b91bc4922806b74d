"""Writes `encoder.onnx`: the DenseNet's steps, with the names and shapes of its weights but not their values.

One small file thus serves every checkpoint, and a start neither exports a model nor imports `onnx`. The steps
are traced from `DenseNet`. After a change to that, run `python -m medassist.models.onnx_graph`.
"""

from collections.abc import Iterator
from typing import Any

from onnx import NodeProto, TensorProto, helper
from torch import Tensor, fx, nn

from medassist.models.cpu_encoder import GRAPH
from medassist.models.densenet import DenseNet

_OPSET, _IR_VERSION = 17, 8
_OPERATORS = {"relu_": "Relu", "mul": "Mul", "sub": "Sub"}


class _Traced(DenseNet):
    def __init__(self, lower_only: bool) -> None:
        super().__init__()
        self.lower_only = lower_only

    def forward(self, grey: Tensor) -> Any:
        return tuple(self.lower(grey) if self.lower_only else super().forward(grey))


def encoder_graph(lower: bool = False) -> bytes:
    """From `grey`, (views, 1, size, size), to every stage or the `lower` two, each with its channels last."""
    network = _Traced(lower)
    _, *steps, end = fx.symbolic_trace(network).graph.nodes
    nodes = [node for step in steps for node in _translated(step, network)]
    outputs = [f"{stage.name}.channels_last" for stage in end.all_input_nodes]
    nodes += [
        helper.make_node("Transpose", [stage.name], [output], perm=[0, 2, 3, 1])
        for stage, output in zip(end.all_input_nodes, outputs, strict=True)
    ]
    used = {name for node in nodes for name in node.input}
    graph = helper.make_graph(
        nodes,
        "encoder",
        [helper.make_tensor_value_info("grey", TensorProto.FLOAT, ["views", 1, "size", "size"])],
        [helper.make_tensor_value_info(output, TensorProto.FLOAT, None) for output in outputs],
        [_blank(name, value.shape) for name, value in network.state_dict().items() if name in used],
    )
    opsets = [helper.make_opsetid("", _OPSET)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION).SerializeToString()


def _translated(step: fx.Node, network: nn.Module) -> Iterator[NodeProto]:
    def node(operator: str, *more: str, **attributes: Any) -> NodeProto:
        inputs = [each.name for each in step.all_input_nodes]
        return helper.make_node(operator, [*inputs, *more], [step.name], **attributes)

    kind: Any = getattr(step.target, "__name__", step.target)
    numbers: list[Any] = list(step.args[1:])
    layer = network.get_submodule(kind) if step.op == "call_module" else None
    if isinstance(layer, nn.Conv2d):
        yield node("Conv", f"{kind}.weight", strides=layer.stride, pads=layer.padding * 2)
    elif isinstance(layer, nn.BatchNorm2d):
        parts = ("weight", "bias", "running_mean", "running_var")
        yield node("BatchNormalization", *(f"{kind}.{part}" for part in parts))
    elif kind == "cat":
        yield node("Concat", axis=step.kwargs["dim"])
    elif kind == "avg_pool2d":
        yield node("AveragePool", kernel_shape=numbers * 2, strides=numbers * 2)
    elif kind == "max_pool2d":
        stride, padding = step.kwargs["stride"], step.kwargs["padding"]
        yield node("MaxPool", kernel_shape=numbers * 2, strides=[stride] * 2, pads=[padding] * 4)
    else:
        constants = [f"{step.name}.constant"] * len(numbers)
        yield from (helper.make_node("Constant", [], constants, value_float=float(each)) for each in numbers)
        yield node(_OPERATORS[kind], *constants)


def _blank(name: str, shape: tuple[int, ...]) -> TensorProto:
    blank = TensorProto(
        name=name, data_type=TensorProto.FLOAT, dims=shape, data_location=TensorProto.EXTERNAL
    )
    blank.external_data.add(key="location", value="checkpoint")
    return blank


if __name__ == "__main__":
    GRAPH.write_bytes(encoder_graph())
