"""What a function takes and gives, by the names that `.npz` files use for them."""

from __future__ import annotations

import io
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import numpy as np

from irstep.ir.analysis.buffers import global_variables
from irstep.ir.analysis.state import (
    global_tensors,
    initializers,
    is_resource,
    reachable_ops,
    saved_value,
    stored_variables,
    variable_handles,
    variable_identities,
)
from irstep.ir.core import Op, Value
from irstep.ir.dialects.array.absent import Absent
from irstep.ir.dialects.hlo.control import Tuple
from irstep.ir.dialects.memory.buffer import Buffer, as_buffer
from irstep.ir.dialects.runtime import Datum, Handle, UnsupportedError, Variable
from irstep.ir.dialects.shapes import shape_text
from irstep.ir.dialects.state.lists import TensorList
from irstep.ir.elements import Array, dtype_of, is_float, is_integer
from irstep.ir.errors import IrstepError
from irstep.ir.files import Limit, is_compressed, reading, unzipped, write_atomically
from irstep.ir.terms.memref import MemRefType
from irstep.ir.types import NONE, TupleType, Type, held_type, shapes_compatible, tensor

from .interpreter import Interpreter, junk_of

Shapes = Mapping[str, tuple[int, ...]]
Inputs = Mapping[str, Array]


@dataclass(frozen=True)
class InputSlot:
    """One input. `type` is the tensor's, also for a variable; None if that is not stated.
    `label` is its name in the IR. A `stored` variable gets its value from the module."""

    key: str
    label: str
    type: Type | None
    variable: bool = False
    stored: bool = False


def _item_type(type_: Type) -> Type | None:
    """For a tensor list that states the rank of its items, their type."""
    item = None if is_resource(type_) else held_type(type_)
    return item if item is not None and item.shape is not None else None


def _slots_in(key: str, label: str, type_: Type) -> list[InputSlot]:
    """The members of a tuple are `arg0_0…`. A tensor list is given as its items, stacked."""
    if isinstance(type_, TupleType):
        members = enumerate(type_.members)
        return [slot for i, t in members for slot in _slots_in(f"{key}_{i}", f"{label}[{i}]", t)]
    if is_resource(type_):
        return [InputSlot(key, label, held_type(type_), True)]
    if (item := _item_type(type_)) is not None:
        return [InputSlot(key, label, tensor((None, *(item.shape or ())), item.element))]
    if isinstance(type_, MemRefType):
        return [InputSlot(key, label, tensor(type_.shape, type_.element))]
    return [] if type_ == NONE else [InputSlot(key, label, type_)]


def slots_of(function: Op) -> list[InputSlot]:
    """The arguments as `arg0…`, then each variable that is reached by its `shared_name`."""
    twins, stored = _twin_arguments(function), stored_variables(function)
    slots = {
        slot.key: slot
        for a in function.body.arguments
        for slot in _slots_in(f"arg{a.index}", a.name, a.type)
        if slot.key not in twins
    }
    for key, handle in variable_handles([function]).items():
        slots.setdefault(key, InputSlot(key, key, held_type(handle.result.type), True))
    return [replace(slot, stored=key in stored) for key, slot in slots.items()]


def _twin_arguments(function: Op) -> dict[str, str]:
    """For a resource argument that is stated to be the same variable as an earlier one, that."""
    firsts: dict[object, str] = {}
    twins = {}
    for index, identity in variable_identities(function).items():
        if (first := firsts.setdefault(identity, f"arg{index}")) != f"arg{index}":
            twins[f"arg{index}"] = first
    return twins


def fit_inputs(function: Op, given: Inputs) -> dict[str, Array]:
    """`given` checked against the function and in its dtypes. Keys that start with `result`,
    `before` or `after` are outputs kept in the same file, and are passed over."""
    slots = {slot.key: slot for slot in slots_of(function)}
    takes = ", ".join(f"{key} ({slot.type})" for key, slot in list(slots.items())[:8])
    takes = (takes + (f" and {len(slots) - 8} more" if len(slots) > 8 else "")) or "no input"
    stray = [k for k in given if k not in slots and not k.startswith(("result", "before", "after"))]
    needed = (key for key, slot in slots.items() if key.startswith("arg") and not slot.stored)
    missing = [key for key in needed if key not in given]
    if stray:
        raise IrstepError(f"the inputs have '{stray[0]}', but @{function.symbol} takes {takes}")
    if missing:
        raise IrstepError(f"the inputs lack {missing[0]}: @{function.symbol} takes {takes}")
    return {key: _fit(given[key], slot) for key, slot in slots.items() if key in given}


def _fit(values: Array, slot: InputSlot) -> Array:
    if slot.type is None:
        return values
    if not shapes_compatible(values.shape, slot.type.shape):
        shape = shape_text(values.shape)
        raise IrstepError(f"{slot.key} has the shape {shape}, but {slot.label} is {slot.type}")
    dtype = dtype_of(slot.type)
    if values.dtype == dtype:
        return values
    # NumPy saves bf16 and f8 as raw bytes.
    if values.dtype.kind == "V" and values.dtype.itemsize == dtype.itemsize:
        return values.view(dtype)
    textual = values.dtype.kind in "USO"
    if textual and dtype.kind == "O":
        return values.astype(str).astype(object)
    if not textual and dtype.kind != "O" and (values.dtype.kind != "c" or dtype.kind == "c"):
        with np.errstate(all="ignore"):
            fitted = values.astype(dtype)
        if not (is_integer(dtype) or dtype.kind == "b") or (fitted == values).all():
            return fitted
    raise IrstepError(f"{slot.key} holds {values.dtype} values that do not fit {slot.type}")


def bind(
    interpreter: Interpreter, function: Op, inputs: Inputs, shapes: Shapes | None = None
) -> list[Datum]:
    """The function's arguments. Its variables, resource arguments too, go into `interpreter`.
    A buffer that `inputs` lack is an out-parameter, and starts unwritten. `shapes` has its sizes
    where its type does not."""
    positional, twins = set(), interpreter.once(function, _twin_arguments)
    for initializer in interpreter.once(function, initializers):
        interpreter.run(initializer, [])
    for key, holder in interpreter.once(function, global_tensors).items():
        if key not in inputs and key not in twins:
            interpreter.variables[key] = Variable(key, interpreter.admit(saved_value(holder)))

    def bound(key: str, type_: Type) -> Datum:
        positional.add(key)
        if type_ == NONE:
            return Absent()
        if isinstance(type_, TupleType):
            return Tuple(tuple(bound(f"{key}_{i}", t) for i, t in enumerate(type_.members)))
        if is_resource(type_) and (key in twins or key not in inputs):
            return interpreter.variables[twins.get(key, key)]
        if isinstance(type_, MemRefType) and key not in inputs:
            unwritten = junk_of(dtype_of(type_), interpreter.junk[function])
            shape = type_.static_shape or (shapes or {}).get(key, ())
            return Buffer.holding(np.broadcast_to(interpreter.admit(unwritten), shape), type_)
        values = interpreter.admit(inputs[key])
        if isinstance(type_, MemRefType):
            return Buffer.holding(values, type_)
        if (item := _item_type(type_)) is not None:
            return TensorList(tuple(map(np.asarray, values)), item.shape)
        if is_resource(type_):
            return interpreter.variables.setdefault(key, Variable(key, values))
        return values

    arguments = [bound(f"arg{a.index}", a.type) for a in function.body.arguments]
    for key in inputs:
        if key not in positional:
            interpreter.variables[key] = Variable(key, interpreter.admit(inputs[key]))
    return arguments


def evaluate(
    interpreter: Interpreter,
    function: Op,
    inputs: Inputs,
    calls: int = 1,
    shapes: Shapes | None = None,
) -> dict[str, Array]:
    """The results as `result0…`, then what each variable and buffer holds in the end, under its
    own key. The results of further `calls`, which see what the first one left in the
    variables, are `again0…`."""
    arguments, outputs = bind(interpreter, function, inputs, shapes), dict[str, Array]()
    for call in range(calls):
        for index, result in enumerate(interpreter.run(function, arguments)):
            _flatten(f"{'again' if call else 'result'}{index}", result, outputs)
    for index, argument in enumerate(arguments):
        if isinstance(argument, Buffer) and not argument.allocation.is_freed:
            outputs[f"arg{index}"] = argument.read()
    for key, op in interpreter.once(function, _global_variables).items():
        given: dict[Value, Datum] = {}
        interpreter.execute(op, given)
        outputs[key] = as_buffer(given[op.result]).read()
    states = {key: variable.value for key, variable in interpreter.variables.items()}
    return outputs | {key: value for key, value in states.items() if value is not None}


def _global_variables(function: Op) -> dict[str, Op]:
    return global_variables(reachable_ops(function))


def _flatten(key: str, datum: Datum | None, outputs: dict[str, Array]) -> None:
    if isinstance(datum, Variable):
        _flatten(key, datum.value, outputs)
    elif isinstance(datum, Buffer):
        outputs[key] = datum.read()
    elif isinstance(datum, Handle):
        # A tuple or a list is known by the members that it holds.
        fields = [v for v in getattr(datum, "__dict__", {}).values() if isinstance(v, Sequence)]
        if not fields and getattr(datum, "__dict__", None):
            raise UnsupportedError(f"a result of the kind {type(datum).__name__} is unsupported")
        for index, member in enumerate(fields[0] if fields else ()):
            if isinstance(member, Handle | np.ndarray):
                _flatten(f"{key}_{index}", member, outputs)
    elif datum is not None:
        outputs[key] = datum


def load_npz(path: str | Path) -> dict[str, Array]:
    limit = Limit(4 << 30, "unzips to over the limit of 4 GiB; give it without gzip")
    with reading(str(path)), Path(path).open("rb") as file:
        is_gzip = is_compressed(Path(path))
        return read_npz(
            io.BytesIO(unzipped(file.read(), str(path), limit)) if is_gzip else file, str(path)
        )


def read_npz(file: IO[bytes], name: str) -> dict[str, Array]:
    try:
        if not zipfile.is_zipfile(file):
            raise IrstepError(f"{name} is not an .npz file: make one with numpy.savez")
        file.seek(0)
        with np.load(file, allow_pickle=False) as archive:
            return {key: np.asarray(archive[key]) for key in archive.files}
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise IrstepError(f"cannot read {name}: {error}") from error


def save_npz(path: Path, arrays: Inputs) -> None:
    write_atomically(path, npz_bytes(arrays))


def npz_bytes(arrays: Inputs) -> bytes:
    """NumPy's format has no bf16, f8 or i4, so those are saved in a wider dtype."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for key, values in arrays.items():
            if values.dtype.kind == "O":
                values = values.astype(str)
            elif values.dtype.type.__module__ != "numpy":
                values = values.astype(np.float32 if is_float(values.dtype) else np.int8)
            with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                np.save(member, values, allow_pickle=False)
    return buffer.getvalue()
