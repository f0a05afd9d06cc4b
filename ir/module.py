"""A module: the top op of one `// -----` part, with the file's text around it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from .attributes import ListAttr, StringAttr
from .core import USUAL_SPELLING, Block, Op, Region
from .errors import OPT_HINT, InputError, IrstepError, Source
from .traits import Trait
from .types import FunctionType

_EXPORTED = "tf_saved_model.exported_names"
_INITIALIZERS = ("__tf_saved_model_session_initializer", "__saved_model_init_op")


@dataclass(eq=False)
class Module:
    """`header` and `footer` hold alias definitions and `{-# … #-}` blocks, as written.

    `implicit` is set when the text had no `module` around its ops. `next_number` holds, for each
    function that was edited, the number that its next new value gets.
    """

    op: Op
    source: Source | None = None
    header: list[str] = field(default_factory=list, repr=False)
    footer: list[str] = field(default_factory=list, repr=False)
    implicit: bool = False
    next_number: dict[Op, int] = field(default_factory=dict, repr=False)

    def walk(self) -> Iterator[Op]:
        return self.op.walk()

    @property
    def functions(self) -> list[Op]:
        """The functions that have a body, those of nested modules too."""
        found, stack = [], [self.op.children()]
        while stack:
            op = next(stack[-1], None)
            if op is None:
                stack.pop()
            elif op.role in Trait.MODULE.ops:
                stack.append(op.children())
            elif op.role in Trait.FUNCTION.ops and op.has_body:
                found.append(op)
        return found

    @property
    def public_functions(self) -> list[Op]:
        """Those that may be called from outside. An initializer counts only if all are such, and
        so does a private function."""
        functions = self.functions
        initializers = {
            name
            for scope in dict.fromkeys(op.parent for op in functions)
            for op in (scope.children() if scope else ())
            if op.name in Trait.INITIALIZER.ops
            for name in _listed(op, "initializers")
        }
        rest = [op for op in functions if op.symbol not in initializers and not _initializes(op)]
        public = [op for op in rest if op.attr("sym_visibility", "public") == "public"]
        return public or rest or functions

    @property
    def entry_points(self) -> list[Op]:
        """The functions that a user may mean without naming one: `@main`, or else a saved model's
        default signature, or else the public ones."""
        functions = self.functions
        main = [op for op in functions if op.symbol == "main"]
        served = [f for f in functions if "serving_default" in (f.symbol, *_listed(f, _EXPORTED))]
        return main[:1] or served or self.public_functions

    def function(self, name: str | None = None) -> Op:
        """The function `name`; by default the entry point, if there is just one."""
        wanted = name and name.removeprefix("@")
        functions = self.functions
        found = self.entry_points if name is None else [f for f in functions if f.symbol == wanted]
        if name is None and len(found) > 1:
            raise IrstepError(f"choose a function with --func: {_names([*found, *functions])}")
        if found:
            return found[0]
        if name and any(
            op.role in Trait.FUNCTION.ops and op.symbol == wanted for op in self.walk()
        ):
            raise IrstepError(f"@{wanted} is only declared: it has no body in this module")
        if not functions:
            opaque = next((op for op in self.walk() if op.opaque and op.regions), None)
            hint = f", or it is the opaque {opaque.name}; {OPT_HINT}" if opaque else ""
            raise IrstepError(f"the module has no function{hint}")
        raise IrstepError(f"there is no function @{wanted}; the module has {_names(functions)}")

    def line_of(self, op: Op) -> int | None:
        """The line at which `op` was read; None for an op made later."""
        if self.source is None or op.offset is None:
            return None
        return self.source.position(op.offset)[0]

    def error(self, op: Op | None, message: str) -> IrstepError:
        """An error that points at `op`, where it has a place in the source."""
        if self.source is None or op is None or op.offset is None:
            return IrstepError(message)
        return InputError(message, self.source, op.offset)


def _names(functions: list[Op]) -> str:
    names = [f"@{op.symbol}" for op in dict.fromkeys(functions)]
    return ", ".join(names[:12]) + (f" and {len(names) - 12} more" if len(names) > 12 else "")


def _listed(op: Op, attribute: str) -> list[str]:
    """The strings or symbols in a list attribute."""
    found = op.attributes.get(attribute)
    return [str(item.plain) for item in found.items] if isinstance(found, ListAttr) else []


def _initializes(function: Op) -> bool:
    """The converter's passes drop these marks one by one, until only the name is left."""
    return (
        "tf_saved_model.initializer_type" in function.attributes
        or any(name.startswith(_INITIALIZERS) for name in _listed(function, _EXPORTED))
        or function.symbol == "NoOp"
    )


def function_type(function: Op) -> FunctionType:
    signature = function.attr("function_type")
    if not isinstance(signature, FunctionType):
        raise IrstepError(f"@{function.symbol} has no function_type")
    return signature


def find_symbol(user: Op, name: str) -> Op | None:
    """The op that `@name` means at `user`: the nearest module's first."""
    scope: Op | None = user
    while scope is not None:
        if scope.role in Trait.MODULE.ops:
            for op in scope.children():
                if op.symbol == name:
                    return op
        scope = scope.parent
    return None


def module_op(block: Block, name: str | None = None) -> Op:
    """A new `builtin.module` around `block`."""
    op = Op("builtin.module", regions=[Region([block])], spelling=USUAL_SPELLING)
    if name is not None:
        op.attributes, op.properties = {"sym_name": StringAttr(name)}, frozenset(["sym_name"])
    return op


def module_holding(ops: Iterable[Op]) -> Op:
    block = Block()
    for op in ops:
        block.append(op)
    return module_op(block)
