"""Turns HLO text, MLIR bytecode and portable artifacts into MLIR text, with jaxlib."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from jax._src.interpreters.mlir import make_ir_context
from jaxlib import _jax, xla_client
from jaxlib.mlir import ir, passmanager
from jaxlib.mlir.dialects import stablehlo

Answer = tuple[str, str, list[str]]
_ELIDED = re.compile(r"\bconstant\((?:\s*\{)+\s*\.\.\.(?:\s*\})+\s*\)")
_STAND_IN = "irstep.elided"


def hlo(path: str) -> Iterator[Answer]:
    # XLA's parser would fill an elided constant with numbers of its own.
    stand_in = f'custom-call(), custom_call_target="{_STAND_IN}"'
    text = _ELIDED.sub(stand_in, Path(path).read_text("utf-8", "replace"))
    proto = xla_client.hlo.hlo_module_from_text(text).as_serialized_hlo_module_proto()
    with make_ir_context():
        module = ir.Module.parse(_jax.mlir.hlo_to_stablehlo(proto))
        for op in list(_within(module.operation)):
            if op.name == "stablehlo.custom_call":
                _restore_elided(op)
        # Each fusion and reducer is left behind as a function too.
        passmanager.PassManager.parse("builtin.module(symbol-dce)").run(module.operation)
        yield _answer(module)


def bytecode(path: str) -> Iterator[Answer]:
    with make_ir_context():
        yield _answer(ir.Module.parse(Path(path).read_bytes()))


def artifact(path: str) -> Iterator[Answer]:
    with make_ir_context() as context:
        yield _answer(stablehlo.deserialize_portable_artifact(context, Path(path).read_bytes()))


def _answer(module: ir.Module) -> Answer:
    return "module", module.operation.get_asm(enable_debug_info=True), []


def _within(op: ir.Operation) -> Iterator[ir.Operation]:
    for inner in (each.operation for r in op.regions for b in r.blocks for each in b.operations):
        yield inner
        yield from _within(inner)


def _restore_elided(call: ir.Operation) -> None:
    if ir.StringAttr(call.attributes["call_target_name"]).value != _STAND_IN:
        return
    value = ir.Attribute.parse(f"dense_resource<__elided__> : {call.result.type}")
    constant = stablehlo.ConstantOp(value, loc=call.location, ip=ir.InsertionPoint(call))
    call.result.replace_all_uses_with(constant.result)
    call.erase()
