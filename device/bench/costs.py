"""What a TFLite network costs on any processor."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ai_edge_litert.interpreter import Interpreter, OpResolverType

from facelatch.models.quiet import silenced_stderr


@dataclass(frozen=True)
class Cost:
    bytes: int
    macs: int
    ops_off_xnnpack: int


def cost_of(content: bytes, input_shape: tuple[int, ...] | None = None) -> Cost:
    # Under a delegate, the tensors between ops are never given their shapes.
    plain = _prepared(content, input_shape, OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES)
    shapes = {tensor["index"]: tensor["shape"].tolist() for tensor in plain.get_tensor_details()}
    macs = sum(
        math.prod(shapes[op["outputs"][0]][:-1]) * math.prod(shapes[op["inputs"][1]])
        for op in plain._get_ops_details()  # LiteRT lists ops nowhere else
        if op["op_name"] in ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED")
    )
    running = _running_ops(_prepared(content, input_shape, OpResolverType.AUTO))
    return Cost(len(content), macs, sum(name != "DELEGATE" for name in running))


def _prepared(content: bytes, shape: tuple[int, ...] | None, ops: OpResolverType) -> Interpreter:
    interpreter = Interpreter(model_content=content, experimental_op_resolver_type=ops)
    with silenced_stderr():
        if shape:
            interpreter.resize_tensor_input(interpreter.get_input_details()[0]["index"], shape)
        interpreter.allocate_tensors()
    return interpreter


def _running_ops(interpreter: Interpreter) -> list[str]:
    """The list keeps the ops that a delegate replaced. Those that still run lead to the output."""
    makers = {int(tensor): op for op in interpreter._get_ops_details() for tensor in op["outputs"]}
    wanted, running = [output["index"] for output in interpreter.get_output_details()], {}
    while wanted:
        if (op := makers.get(int(wanted.pop()))) and op["index"] not in running:
            running[op["index"]] = op["op_name"]
            wanted += op["inputs"].tolist()
    return list(running.values())
