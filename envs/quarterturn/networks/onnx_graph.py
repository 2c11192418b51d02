"""The operations of the residual network, written down as an ONNX graph and not carried out."""

from typing import Any

import numpy as np

from quarterturn.extras import require
from quarterturn.jit.arrays import Array
from quarterturn.networks.onnx_runtime import INPUT, OUTPUTS


class Graph:
    """A board is the name of a node's output. Its channels come last; onnxruntime cancels the transposes."""

    observation = INPUT

    def __init__(self, observation_shape: tuple[int, int, int]) -> None:
        self._onnx, self._shape = require("onnx", "onnx"), observation_shape
        self._nodes: list[Any] = []

    def layer(self, x: str, weight: Array, bias: Array) -> str:
        if weight.ndim == 2:
            return self.add(self._node("MatMul", x, self._constant(weight.T)), self._constant(bias))
        x = self._node("Transpose", x, perm=[0, 3, 1, 2])
        x = self._node("Conv", x, self._constant(weight), self._constant(bias), pads=[1] * 4)
        return self._node("Transpose", x, perm=[0, 2, 3, 1])

    def add(self, x: str, y: str) -> str:
        return self._node("Add", x, y)

    def relu(self, x: str) -> str:
        return self._node("Relu", x)

    def mean(self, x: str) -> str:
        x = self._node("GlobalAveragePool", self._node("Transpose", x, perm=[0, 3, 1, 2]))
        return self._node("Transpose", x, perm=[0, 2, 3, 1])

    def flat(self, x: str) -> str:
        return self._node("Reshape", x, self._constant(np.array([0, 1, 1, -1], np.int64)))

    def model(self, logits: str, values: str) -> bytes:
        helper, kind = self._onnx.helper, self._onnx.TensorProto.FLOAT
        ends = [helper.make_node("Identity", [x], [name]) for x, name in zip((logits, values), OUTPUTS, strict=True)]
        inputs = [helper.make_tensor_value_info(INPUT, kind, ["positions", *self._shape])]
        outputs = [helper.make_tensor_value_info(name, kind, None) for name in OUTPUTS]
        graph = helper.make_graph(self._nodes + ends, "network", inputs, outputs)
        model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])
        return bytes(model.SerializeToString())

    def _constant(self, array: Array) -> str:
        return self._node("Constant", value=self._onnx.numpy_helper.from_array(array))

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = str(len(self._nodes))
        self._nodes.append(self._onnx.helper.make_node(operator, inputs, [output], **attributes))
        return output
