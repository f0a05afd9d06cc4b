"""The forms of arith and math."""

from __future__ import annotations

from irstep.ir.attributes import Attribute
from irstep.ir.terms.attributes import EnumAttr
from irstep.ir.types import I32, I64

from .codecs import Codec, Keyword, OneOf, Stripped
from .form import Form, register_all
from .format import FirstFit, Format

_USING: dict[str, Codec] = {
    "fastmath": Stripped("#arith.fastmath"),
    "overflow": Stripped("#arith.overflow"),
    "exact": Keyword("exact"),
    "nneg": Keyword("nneg"),
    "rounding": OneOf.numbered("to_nearest_even downward upward toward_zero to_nearest_away", I32),
    "integer_predicate": OneOf.numbered("eq ne slt sle sgt sge ult ule ugt uge", I64),
    "float_predicate": OneOf.numbered(
        "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true", I64
    ),
}
_FAST = "(? fastmath$fastmath:fastmath?)"
_OVERFLOW = "(? overflow$overflowFlags:overflow?)"
_ROUNDING = "(? $roundingmode:rounding?)"
_DEFAULTS: dict[str, Attribute] = {
    "fastmath": EnumAttr("arith", "fastmath", "none", bracketed=True),
    "overflowFlags": EnumAttr("arith", "overflow", "none", bracketed=True),
}
_ONE, _TWO = " %x:t", " %x:t, %y:t"


def _op(head: str, results: str = "t", types: str = "!t", defaults: bool = True) -> Format:
    implied = {name: value for name, value in _DEFAULTS.items() if defaults and f"${name}" in head}
    return Format(f"{head} attr-dict : {types}", results, using=_USING, defaults=implied)


def _cast(flags: str = "", defaults: bool = True) -> Format:
    return _op(_ONE + flags, "r", "!t to !r", defaults)


_ARITH: dict[str, Form] = {
    "constant": Format(" attr-dict $value:typed", "value"),
    "addf divf mulf subf": _op(_TWO + _ROUNDING + _FAST),
    "maximumf maxnumf minimumf minnumf remf maxf minf": _op(_TWO + _FAST),
    "negf": _op(_ONE + _FAST),
    "addi muli shli subi": _op(_TWO + _OVERFLOW),
    "divsi divui shrsi shrui": _op(f"{_TWO}(? $isExact:exact?)"),
    "andi ceildivsi ceildivui floordivsi maxsi maxui minsi minui ori remsi remui xori": _op(_TWO),
    "addui_extended": _op(_TWO, "t c", "!t, !c"),
    "mulsi_extended mului_extended": _op(_TWO, "t t"),
    "cmpf": _op(f" $predicate:float_predicate,{_TWO}{_FAST}", "bool(t)"),
    "cmpi": _op(f" $predicate:integer_predicate,{_TWO}", "bool(t)"),
    "bitcast extsi fptosi fptoui index_cast sitofp": _cast(),
    "extui index_castui uitofp": _cast("(? $nonNeg:nneg?)"),
    "extf": _cast(_FAST, defaults=False),
    "truncf": _cast(_ROUNDING + _FAST, defaults=False),
    "trunci": _cast(_OVERFLOW),
    "scaling_extf scaling_truncf": _op(
        f" %x:t, %scale:s{_ROUNDING}{_FAST}", "r", "!t, !s to !r", defaults=False
    ),
}
_MATH: dict[str, Form] = {
    """absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor log
    log10 log1p log2 round roundeven rsqrt sin sinh sqrt tan tanh trunc""": _op(_ONE + _FAST),
    "absi ctlz ctpop cttz": _op(_ONE),
    "atan2 copysign powf": _op(_TWO + _FAST),
    "clampf": _op(f" %x:t to [%low:t, %high:t]{_FAST}"),
    "fma": _op(f"{_TWO}, %z:t{_FAST}"),
    "fpowi": _op(f" %x:t, %n:u{_FAST}", "t", "!t, !u"),
    "ipowi": _op(_TWO),
    "isfinite isinf isnan isnormal": _op(_ONE + _FAST, "bool(t)"),
    "sincos": _op(_ONE + _FAST, "t t"),
}
_ARITH["select"] = FirstFit(
    _op(f" %condition:i1,{_TWO}"), _op(f" %condition:c,{_TWO}", "t", "!c, !t")
)

register_all("arith", _ARITH)
register_all("math", _MATH)
