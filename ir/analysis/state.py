"""The variables that a function can reach, and the values that its module keeps for them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from irstep.ir.attributes import Attribute, DictAttr, IntAttr, ListAttr, SymbolAttr, symbols_in
from irstep.ir.core import Op
from irstep.ir.dense import ElementsAttr
from irstep.ir.dialects import definitions, effect_of, has
from irstep.ir.dialects.definition import Effect
from irstep.ir.dialects.runtime import UnsupportedError
from irstep.ir.elements import Array
from irstep.ir.errors import ValuesUnknownError
from irstep.ir.module import find_symbol
from irstep.ir.traits import Trait
from irstep.ir.types import HandleType, Type

from .buffers import global_variables, uses_buffers

BOUND_INPUT, INDEX_PATH = "tf_saved_model.bound_input", "tf_saved_model.index_path"
_UNIQUE_ID = "tf._resource_arg_unique_id"


def callees(op: Op) -> list[Op]:
    """The functions that the attributes of `op` name."""
    found = []
    for symbol in symbols_in(op.attributes.values()):
        if (callee := find_symbol(op, symbol.plain)) is not None and has(callee, Trait.FUNCTION):
            found.append(callee)
    return found


def reachable_functions(ops: Iterable[Op]) -> list[Op]:
    """The functions that `ops` refer to, directly or through others."""
    found: dict[Op, None] = {}
    stack = list(ops)
    while stack:
        for callee in (callee for op in stack.pop().walk() for callee in callees(op)):
            if callee not in found:
                found[callee] = None
                stack.append(callee)
    return list(found)


def reachable_ops(*ops: Op) -> list[Op]:
    """All that running `ops` may run."""
    return [op for scope in dict.fromkeys((*ops, *reachable_functions(ops))) for op in scope.walk()]


def is_resource(type_: Type) -> bool:
    return isinstance(type_.element, HandleType) and type_.element.name == "tf_type.resource"


def touches_state(op: Op) -> bool:
    """Whether running `op` may read or write a variable or a buffer."""
    ops = reachable_ops(op)
    return uses_buffers(ops) or any(is_resource(v.type) for inner in ops for v in inner.operands)


def writes_state(op: Op) -> bool:
    """Whether running `op` may write a buffer, or a variable other than to initialize it."""
    first = set(reachable_ops(*initializers(op.function or op)))
    writers = [inner for inner in reachable_ops(op) if effect_of(inner) in (None, Effect.WRITES)]
    return uses_buffers(writers) or any(
        any(is_resource(value.type) for value in inner.operands)
        and not (inner.regions or inner in first or callees(inner))
        for inner in writers
    )


def variable_handles(functions: Iterable[Op]) -> dict[str, Op]:
    """An op that gives the handle, for each `shared_name`."""
    handles = (op for op in reachable_ops(*functions) if is_handle(op))
    return {str(op.attr("shared_name", "")): op for op in handles}


def is_handle(op: Op) -> bool:
    return has(op, Trait.VARIABLE_HANDLE) and bool(op.results)


def labels_of(function: Op, of: str = "arg_attrs") -> list[Mapping[str, Attribute]]:
    """The attributes of each argument or, with `res_attrs`, of each result."""
    items = getattr(function.attributes.get(of), "items", ())
    return [getattr(item, "entries", {}) for item in items]


def variable_identities(function: Op) -> dict[int, Attribute]:
    """By argument number, where it is stated which variable an argument is. Arguments with
    different identities are different variables."""
    stated = (labels.get(BOUND_INPUT) or labels.get(_UNIQUE_ID) for labels in labels_of(function))
    return {index: identity for index, identity in enumerate(stated) if identity is not None}


def state_identities(function: Op, identities: Mapping[int, int]) -> None:
    """Label the arguments of a function that is in no timeline; see `variable_identities`."""
    labels = [dict(held) for held in labels_of(function)] or [{} for _ in function.body.arguments]
    for index, identity in identities.items():
        labels[index][_UNIQUE_ID] = IntAttr(identity)
    listed = ListAttr(tuple(map(DictAttr, labels)))
    if identities:
        function.attributes = {**function.attributes, "arg_attrs": listed}


def global_tensors(function: Op) -> dict[str, Op]:
    """The op that holds the value of each argument that a saved model binds, by its key."""
    beside = {op.symbol: op for op in function.block or () if "value" in op.attributes}
    bound = variable_identities(function).items()
    return {
        f"arg{index}": beside[name.plain]
        for index, name in bound
        if isinstance(name, SymbolAttr) and name.plain in beside
    }


def saved_value(holder: Op) -> Array:
    value = holder.attributes["value"]
    try:
        if not isinstance(value, ElementsAttr):
            raise ValuesUnknownError("its value is no tensor")
        return value.array()
    except ValuesUnknownError as error:
        raise UnsupportedError(f"@{holder.symbol}: {error}") from error


def initializers(function: Op) -> list[Op]:
    """The functions that give variables their first values, before `function` is called."""
    starters = [op for op in function.block or () if has(op, Trait.INITIALIZER)]
    named = [callee for op in starters for callee in callees(op)]
    once = (op for op in function.children() if op.name == "tfl.call_once")
    named += filter(None, (find_symbol(op, str(op.attr("session_init_function"))) for op in once))
    known = definitions()
    return [
        scope
        for scope in dict.fromkeys(named)
        if scope is not function
        and variable_handles([scope])
        and not scope.body.arguments
        and all(op.name in known or op.function is op for op in reachable_ops(scope))
    ]


def stored_variables(function: Op) -> dict[str, str]:
    """By key, the names of the variables whose first value the module holds."""
    names = {key: str(holder.symbol) for key, holder in global_tensors(function).items()}
    named = (*variable_handles(initializers(function)), *global_variables(reachable_ops(function)))
    return names | {name: name for name in named}
