"""The signature of an `llvm.func`."""

from __future__ import annotations

from irstep.ir.types import FunctionType, join_types


class LlvmFunctionType(FunctionType):
    """`!llvm.func<void (ptr, i64)>`."""

    def __str__(self) -> str:
        text = f"{join_types(self.results) or 'void'} ({join_types(self.inputs)})"
        return f"!llvm.func<{text.replace('!llvm.', '')}>"
