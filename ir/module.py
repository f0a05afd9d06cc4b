"""A module: the top op of one `// -----` part, with the file's text around it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from .core import Op
from .errors import InputError, IrstepError, Source
from .types import FunctionType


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
            elif op.name == "builtin.module":
                stack.append(op.children())
            elif op.name == "func.func" and op.regions and op.regions[0].blocks:
                found.append(op)
        return found

    def function(self, name: str | None = None) -> Op:
        """The function `name`; by default `@main`, or else the only public one."""
        functions = self.functions
        wanted = "main" if name is None else name.removeprefix("@")
        found = [op for op in functions if op.symbol == wanted]
        if found:
            return found[0]
        if name and any(op.name == "func.func" and op.symbol == wanted for op in self.walk()):
            raise IrstepError(f"@{wanted} is only declared: it has no body in this module")
        if not functions:
            raise IrstepError("the module has no function")
        names = ", ".join(f"@{op.symbol}" for op in functions[:12])
        names += f" and {len(functions) - 12} more" if len(functions) > 12 else ""
        if name is not None:
            raise IrstepError(f"there is no function @{wanted}; the module has {names}")
        public = [op for op in functions if op.attr("sym_visibility", "public") == "public"]
        if len(public or functions) > 1:
            raise IrstepError(f"choose a function with --func: {names}")
        return (public or functions)[0]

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


def function_type(function: Op) -> FunctionType:
    signature = function.attr("function_type")
    if not isinstance(signature, FunctionType):
        raise IrstepError(f"@{function.symbol} has no function_type")
    return signature


def find_symbol(user: Op, name: str) -> Op | None:
    """The op that `@name` means at `user`: the nearest module's first."""
    scope: Op | None = user
    while scope is not None:
        if scope.name == "builtin.module":
            for op in scope.children():
                if op.symbol == name:
                    return op
        scope = scope.parent
    return None
