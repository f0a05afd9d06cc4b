"""The forms of the llvm ops that a lowering gives. Atomics, exceptions and the like are opaque."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

from irstep.ir.attributes import ArrayAttr, Attribute, IntAttr, StringAttr, TypeAttr
from irstep.ir.core import Attributes
from irstep.ir.syntax.extent import split_members
from irstep.ir.syntax.forms.branches import BranchForm, ConditionalForm
from irstep.ir.syntax.forms.clauses import Clause, RegionClause
from irstep.ir.syntax.forms.codecs import Codec, Keyword, OneOf
from irstep.ir.syntax.forms.form import register_all
from irstep.ir.syntax.forms.format import (
    ATTRIBUTES_THEN_OPERANDS,
    Default,
    Format,
    Typings,
)
from irstep.ir.syntax.forms.functions import FunctionForm
from irstep.ir.syntax.forms.tensors import Mixed
from irstep.ir.syntax.terms import llvm_member
from irstep.ir.terms.attributes import EnumAttr
from irstep.ir.terms.llvm import LlvmFunctionType
from irstep.ir.types import I32, I64, TextType, Type

from .vector import shuffled

if TYPE_CHECKING:
    from irstep.ir.syntax.parser import Parser
    from irstep.ir.syntax.printer import Printer

_AGGREGATE = re.compile(r"!llvm\.(?:array<\s*\d+\s*x(.*)|struct<[^(]*\((.*)\)\s*)>", re.DOTALL)
_LINKAGES = """private internal available_externally linkonce weak common appending extern_weak
    linkonce_odr weak_odr external"""


class _Flags(Codec):
    """Words between `sign`s, each of which stands for bits of an i32."""

    def __init__(self, bits: Mapping[str, int], sign: str) -> None:
        self._bits, self._sign = bits, sign

    def starts(self, parser: Parser) -> bool:
        return any(map(parser.at_keyword, self._bits))

    def read(self, parser: Parser) -> Attribute:
        total = 0
        while word := next(filter(parser.accept, self._bits), None):
            total |= self._bits[word]
            parser.accept(self._sign.strip())
        return IntAttr(total, I32)

    def write(self, printer: Printer, value: Attribute) -> str | None:
        left = value.value if isinstance(value, IntAttr) else -1
        words: list[str] = []
        for word, bits in self._bits.items():
            if left & bits == bits:
                left, words = left & ~bits, [*words, word]
        return None if left else self._sign.join(words)


class _Quoted(OneOf):
    def write(self, printer: Printer, value: Attribute) -> str | None:
        word = super().write(printer, value)
        return word and f'"{word}"'


def _enum(kind: str, case: str) -> EnumAttr:
    return EnumAttr("llvm", kind, case, bracketed=True)


def _member(types: Typings, attributes: Attributes) -> list[Type]:
    """The type at `position` within an array or a struct."""
    position, type_ = attributes.get("position"), types["t"][0]
    for index in map(int, position.values if isinstance(position, ArrayAttr) else ()):
        found = _AGGREGATE.fullmatch(str(type_))
        members = split_members(found[2]) if found and found[2] else []
        if found is None or not (found[1] or 0 <= index < len(members)):
            return []
        type_ = llvm_member(found[1] or members[index])
    return [type_]


def _string_type(_: Typings, attributes: Attributes) -> Attribute:
    """A global that holds a string need not state its type."""
    given = attributes.get("value")
    text = given.value if isinstance(given, StringAttr) else ""
    return TypeAttr(TextType(f"!llvm.array<{len(text.encode('utf-8', 'surrogateescape'))} x i8>"))


class _Initializer(RegionClause):
    def starts(self, parser: Parser) -> bool:
        return parser.at("{") and not parser.at("{-#")


_LINKAGE = {word: _enum("linkage", word) for word in _LINKAGES.split()}
_USING: dict[str, Codec | Clause] = {
    **{word: Keyword(word) for word in ("constant", "disjoint", "exact", "nneg", "volatile")},
    "float_predicate": _Quoted.numbered(
        "_false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno _true", I64
    ),
    "indices": Mixed("indices", attribute="rawConstantIndices", element=I32, typing=None),
    "initializer": _Initializer(),
    "integer_predicate": _Quoted.numbered("eq ne slt sle sgt sge ult ule ugt uge", I64),
    "linkage": OneOf(dict(_LINKAGE)),
    "overflow": _Flags({"nsw": 1, "nuw": 2}, ", "),
    "wrapping": _Flags({"inbounds": 3, "nusw": 2, "nuw": 4}, "|"),
}
_op = partial(Format, using=_USING, derived={"member": _member, "shuffled": shuffled})
_FAST: dict[str, Default] = {"fastmathFlags": _enum("fastmath", "none")}
_WRAPS = {"overflowFlags": IntAttr(0, I32)}
_UNORDERED = {"ordering": IntAttr(0)}
_SYMBOL = {"linkage": _LINKAGE["external"], "unnamed_addr": IntAttr(0), "visibility_": IntAttr(0)}
_OVERFLOW = "(? overflow<$overflowFlags:overflow>?)"
_TWO = " %x:t, %y:t"
_CAST = " attr-dict : !t to !r"
_ACCESS = "access_groups alias_scopes alignment noalias_scopes nontemporal tbaa"
_INTRINSIC = "(%operands*) attr-dict : signature"

register_all(
    "llvm",
    {
        "add mul shl sub": _op(f"{_TWO}{_OVERFLOW} attr-dict : !t", "t", defaults=_WRAPS),
        "addrspacecast bitcast fpext fptosi fptoui fptrunc inttoptr ptrtoint sext sitofp": _op(
            f" %x:t{_CAST}", "r"
        ),
        "alloca": _op(" %count x $elem_type:type attr-dict : signature", "", "alignment"),
        "and srem urem xor": _op(f"{_TWO} attr-dict : !t", "t"),
        "ashr lshr sdiv udiv": _op(f"(? $isExact:exact?){_TWO} attr-dict : !t", "t"),
        "br": BranchForm(),
        "call": _op(
            " $callee:symbol(%operands*) attr-dict : signature",
            inherent="arg_attrs res_attrs no_inline",
            defaults={
                **_FAST,
                "CConv": _enum("cconv", "ccc"),
                "TailCallKind": _enum("tailcallkind", "none"),
                "op_bundle_sizes": ArrayAttr(I32, ()),
            },
            segments=True,
            order="operands bundles",
        ),
        "cond_br": ConditionalForm(),
        "extractelement": _op(" %x:t[%at:i : !i] attr-dict : !t", "element(t)"),
        "extractvalue": _op(" %x:t$position:i64s attr-dict : !t", "member"),
        "fadd fdiv fmul frem fsub": _op(f"{_TWO} attr-dict : !t", "t", defaults=_FAST),
        "fcmp": _op(f" $predicate:float_predicate{_TWO} attr-dict : !t", "bool(t)", defaults=_FAST),
        "fneg": _op(" %x:t attr-dict : !t", "t", defaults=_FAST),
        "freeze": _op(" %x:t attr-dict : !t", "t"),
        "func": FunctionForm(
            {word: ("linkage", linkage) for word, linkage in _LINKAGE.items()},
            {**_SYMBOL, "CConv": _enum("cconv", "ccc")},
            LlvmFunctionType,
        ),
        "getelementptr": _op(
            "(? $noWrapFlags:wrapping?) %x&indices attr-dict : signature, $elem_type:type",
            defaults={"noWrapFlags": IntAttr(0, I32)},
        ),
        "icmp": _op(f" $predicate:integer_predicate{_TWO} attr-dict : !t", "bool(t)"),
        "insertelement": _op(
            " %x:element(t), %target:t[%at:i : !i] attr-dict : !t", "t", order="target x at"
        ),
        "insertvalue": _op(
            " %x:member, %target:t$position:i64s attr-dict : !t", "t", order="target x"
        ),
        "intr.stackrestore": _op(" %x:t attr-dict : !t"),
        "intr.stacksave mlir.none mlir.poison mlir.undef mlir.zero": _op(" attr-dict : !t", "t"),
        "load": _op(
            "(? $volatile_:volatile?) %x:t attr-dict : !t -> !r", "r", _ACCESS, defaults=_UNORDERED
        ),
        "mlir.addressof": _op(" $global_name:symbol attr-dict : !t", "t"),
        "mlir.constant": _op("($value:any) attr-dict : !t", "t"),
        "mlir.global": _op(
            "(? $linkage:linkage?)(? $constant:constant?) $sym_name:name((?$value:any?)) attr-dict"
            "(? : $global_type:type?)(? &initializer?)",
            inherent="addr_space alignment dso_local section",
            defaults={**_SYMBOL, "global_type": _string_type},
        ),
        "or": _op(f"(? $isDisjoint:disjoint?){_TWO} attr-dict : !t", "t"),
        "return": ATTRIBUTES_THEN_OPERANDS,
        "select": _op(f" %condition:c,{_TWO} attr-dict : !c, !t", "t", defaults=_FAST),
        "shufflevector": _op(f"{_TWO} $mask:i32s attr-dict : !t", "shuffled"),
        "store": _op(
            "(? $volatile_:volatile?) %x:t, %at:p attr-dict : !t, !p",
            inherent=_ACCESS,
            defaults=_UNORDERED,
        ),
        "trunc": _op(f" %x:t{_OVERFLOW}{_CAST}", "r", defaults=_WRAPS),
        "uitofp zext": _op(f"(? $nonNeg:nneg?) %x:t{_CAST}", "r"),
        "unreachable": _op(" attr-dict"),
    },
)
register_all(
    "llvm.intr",
    {
        """acos asin atan atan2 ceil copysign cos cosh exp exp10 exp2 fabs floor fma fmuladd log
        log10 log2 maximum maxnum minimum minnum nearbyint pow powi rint round roundeven sin sinh
        sqrt tan tanh trunc vector.reduce.fmax vector.reduce.fmaximum vector.reduce.fmin
        vector.reduce.fminimum""": _op(_INTRINSIC, defaults=_FAST),
        "bitreverse bswap ctpop fshl fshr smax smin umax umin": _op(_INTRINSIC),
        "masked.gather masked.load": _op(" %operands* attr-dict : signature", "", _ACCESS),
        "masked.scatter masked.store": _op(
            " %x:v, %at:p, %mask:m attr-dict : !v, !m into !p", "", _ACCESS
        ),
    },
)
