"""Networks from any framework, as ONNX models that onnxruntime runs."""

import math
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from quarterturn.core.errors import QuarterturnError, printable, quote
from quarterturn.core.game import Game
from quarterturn.extras import require
from quarterturn.jit.arrays import Array
from quarterturn.networks.network import Network

INPUT, OUTPUTS = "observation", ("logits", "values")


def runtime() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports each session to its makers
    return require("onnxruntime", "onnx")


class Session:
    """A model, ready to run. It starts no threads, so it survives a fork, and it can be pickled."""

    def __init__(self, model: bytes, outputs: tuple[str, ...] = OUTPUTS) -> None:
        self._model, self._outputs, options = model, outputs, runtime().SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4  # errors are raised, so they need not be printed too
        options.add_session_config_entry("session.load_model_format", "ONNX")
        self._session = runtime().InferenceSession(model, options, ["CPUExecutionProvider"], enable_fallback=False)
        [taken] = self._session.get_inputs()
        self._input, self._is_flat = taken.name, len(taken.shape) == 2

    def run(self, observations: Array) -> list[Array]:
        if self._is_flat:  # as `flat=True` gives them
            observations = observations.reshape(len(observations), math.prod(observations.shape[1:]))
        outputs: list[Array] = self._session.run(self._outputs, {self._input: observations})
        return outputs

    def __reduce__(self) -> tuple[Any, ...]:
        return Session, (self._model, self._outputs)


class OnnxNetwork(Network):
    def __init__(self, model: Any, game: Game | None) -> None:
        _check_self_contained(model)
        constants = {tensor.name for tensor in model.graph.initializer}
        inputs = {each.name: each.type.tensor_type for each in model.graph.input if each.name not in constants}
        outputs = [each.name for each in model.graph.output]
        if len(inputs) != 1 or OUTPUTS[0] not in outputs:
            raise QuarterturnError(
                "it needs one input, the observations, and the outputs 'logits' and perhaps 'values', "
                f"but has the inputs {quote(list(inputs))} and the outputs {quote(outputs)}"
            )
        [(name, taken)] = inputs.items()
        if taken.elem_type != require("onnx", "onnx").TensorProto.FLOAT:
            raise QuarterturnError(f"its input {quote(name)} must be float32")
        rows = next((axis.dim_value for axis in taken.shape.dim), 0)
        if rows > 1:
            raise QuarterturnError(f"it takes exactly {rows} observations; export it with a dynamic first axis")
        self.game, self.has_values = game, OUTPUTS[1] in outputs
        self._rows_at_once = 1 if rows == 1 else self._rows_at_once
        runtime()  # its absence is no fault of the file
        try:
            self._session = Session(model.SerializeToString(), OUTPUTS[: 1 + self.has_values])
        except Exception as error:  # onnxruntime's errors have no other base
            raise QuarterturnError(f"it is damaged, or needs a newer onnxruntime: {_one_line(error)}") from None
        self._fitted: Game | None = None
        if game and (cause := self.why_not(game)):
            raise QuarterturnError(cause)

    def why_not(self, game: Game) -> str | None:
        if game == self._fitted:
            return None
        if cause := super().why_not(game) or self._why_shapes_differ(game):
            return cause
        self._fitted = game
        return None

    def _why_shapes_differ(self, game: Game) -> str | None:
        rows = min(self._rows_at_once, game.players + 1)
        try:
            outputs = self._run(np.zeros((rows, *game.observation_shape), np.float32))
        except QuarterturnError as error:
            return f"it does not fit {game}: {error}"
        for name, output, width in zip(OUTPUTS, outputs, (game.num_actions, game.players), strict=False):
            if name == "values" and np.shape(output) in ((rows,), (rows, 1)):
                if width > 2:
                    return f"its single value cannot be shared among {width} players; export it without 'values'"
            elif np.shape(output) != (rows, width):
                return f"for {rows} positions its {name} have shape {np.shape(output)}, but {game} needs {rows, width}"
        return None

    def _outputs(self, observations: Array) -> tuple[Array, Array]:
        logits, *values = (np.asarray(output, np.float32) for output in self._run(observations))
        if values and values[0].size == len(logits):  # the mover's, and two players' returns sum to zero
            return logits, np.column_stack([values[0], -values[0]])
        players = self._fitted.players if self._fitted else 1
        return logits, values[0] if values else np.zeros((len(logits), players), np.float32)

    def _run(self, observations: Array) -> list[Array]:
        try:
            return self._session.run(observations)
        except Exception as error:
            cause = _one_line(error)
            raise QuarterturnError(
                f"the network fails on observations of shape {observations.shape}: {cause}"
            ) from None


def _one_line(error: Exception) -> str:
    return printable(" ".join(str(error).split()))


def _check_self_contained(model: Any) -> None:
    """Running it must read no other file, and call nothing but ONNX's own operators."""
    onnx = require("onnx", "onnx")
    functions = {(function.domain, function.name) for function in model.functions}
    for part in parts_of(model):
        if isinstance(part, onnx.TensorProto) and (part.external_data or part.data_location):
            advice = "export all into one file, as torch.onnx.export does with external_data=False"
            raise QuarterturnError(f"the tensor {quote(part.name)} is external data; {advice}")
        if isinstance(part, onnx.NodeProto):
            domain = "" if part.domain == "ai.onnx" else part.domain
            if not (onnx.defs.has(part.op_type, domain) or (domain, part.op_type) in functions):
                raise QuarterturnError(f"{quote(part.op_type)} is a custom operator; only ONNX's own are run")


def parts_of(message: Any) -> Iterator[Any]:
    """A protobuf message and all within it, however deep: branches, loops and functions hold graphs too."""
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for inner in [value] if hasattr(value, "ListFields") else value:
                yield from parts_of(inner)
