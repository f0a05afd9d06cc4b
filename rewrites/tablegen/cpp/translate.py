"""Turns the text of a C++ expression into a Python function, and lists the helpers it lacks."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from importlib.resources import files
from types import FunctionType
from typing import TYPE_CHECKING, Protocol

from irstep.ir.attributes import FloatAttr
from irstep.ir.core import Op, Value
from irstep.ir.errors import ValuesUnknownError
from irstep.ir.frozen import frozen
from irstep.rewrites.rules.declared import ANSWERS, TraitsOf
from irstep.rewrites.rules.rule import UnknownError
from irstep.rewrites.tablegen.native import Native, Site, spellings

from .classes import Test
from .integers import literal, undefined
from .methods import METHODS, TEMPLATED, accessor, trait_test
from .objects import (
    AMBIENT,
    DYNAMIC,
    EnumCase,
    describe,
    integer,
    item_of,
    need,
    op_of,
    plain,
    value_of,
)
from .operators import BINARY, UNARY, converted
from .signature import Signature

if TYPE_CHECKING:
    from lark import Lark, Token, Tree

    Branch = Tree[Token]


@frozen
class CallFrame:
    """What `$0…`, `$_self` and plain names stand for."""

    arguments: Sequence[object] = ()
    subject: object = None
    names: Mapping[str, object] = field(default_factory=dict)
    site: Site | None = None


Code = Callable[[CallFrame], object]


@dataclass(frozen=True)
class Fragment:
    """`free` are the plain names that it reads, and `count` the placeholders that it needs."""

    run: Code
    missing: tuple[str, ...] = ()
    assumed: tuple[str, ...] = ()
    free: frozenset[str] = frozenset()
    count: int = 0

    def lacking(self, *names: str) -> Fragment:
        return replace(self, run=_blocked(names[0]), missing=(*self.missing, *names))


def _blocked(name: str) -> Code:
    def run(frame: CallFrame) -> object:
        raise UnknownError(f"there is no helper {name}")

    return run


class Callables(Protocol):
    """What a fragment may call. Each is asked by the qualified name that the C++ writes."""

    traits: TraitsOf

    def helper(self, name: str) -> Native | None: ...
    def supplied(self, name: str) -> Native | None: ...
    def op_class(self, name: str) -> Signature | None: ...
    def class_test(self, name: str) -> Test | None: ...
    def enum_case(self, name: str) -> EnumCase | None: ...


def translate(
    text: str, library: Callables, title: str, assumptions: Mapping[str, bool] | None = None
) -> Fragment:
    """`title` names the helper that would stand for all of `text`, if it cannot be read."""
    tree = _parse(text)
    translator = _Translator(library, assumptions or {})
    code = translator.lacks(title) if tree is None else translator.code(tree.children[0])
    lacking, assumed = (tuple(dict.fromkeys(x)) for x in (translator.missing, translator.assumed))
    return Fragment(code, lacking, assumed, frozenset(translator.free), translator.count)


@cache
def _parser() -> Lark:
    from lark import Lark

    return Lark(files(__package__).joinpath("grammar.lark").read_text("utf-8"), parser="lalr")


@lru_cache(maxsize=4096)
def _parse(text: str) -> Branch | None:
    from lark import UnexpectedInput

    try:
        return _parser().parse(text)
    except UnexpectedInput:
        return None


_CONSTANTS: dict[str, object] = {
    **{"true": True, "false": False, "nullptr": None, "std::nullopt": None},
    **{"NAN": math.nan, "INFINITY": math.inf, "M_PI": math.pi},
    **{f"{scope}ShapedType::kDynamic": DYNAMIC for scope in ("", "mlir::")},
}
_CONTAINER = re.compile(
    r"((llvm|mlir|std)::)?(SmallVector|ArrayRef|vector|(Value|Type|Operand|Result)Range"
    r"|NamedAttribute)"
)
_CAST = re.compile(
    r"(?:llvm::|mlir::)?(isa|cast|dyn_cast)(_or_null|_and_nonnull|_if_present|_and_present)?$"
)
_NO_RESULT = object()


def _split(token: object) -> tuple[str, str]:
    """`a::f<T>` as `a::f` and `T`."""
    found = re.fullmatch(r"([^<]*)(?:<(.*)>)?(.*)", "".join(str(token).split()))
    assert found is not None
    return (found[1] + found[3]).removeprefix("::"), found[2] or ""


def _guarded(name: str, function: Callable[..., object], *arguments: object) -> object:
    try:
        return function(*arguments)
    except (TypeError, ValueError, IndexError, AttributeError, ArithmeticError) as error:
        given = ", ".join(map(describe, arguments))
        detail = "" if isinstance(error, AttributeError) else f" ({error})"
        raise UnknownError(f"{name} has no answer for {given}{detail}") from error


@dataclass
class _Translator:
    """Each `on_RULE` translates a rule of the grammar."""

    library: Callables
    assumptions: Mapping[str, bool]
    missing: list[str] = field(default_factory=list)
    assumed: list[str] = field(default_factory=list)
    free: set[str] = field(default_factory=set)
    locals: set[str] = field(default_factory=set)
    count: int = 0

    def code(self, tree: Branch | Token) -> Code:
        assert not isinstance(tree, str)
        made: Code = getattr(self, f"on_{tree.data}")(*tree.children)
        return made

    def assumption(self, name: str) -> Code | None:
        given = next((each for each in spellings(name) if each in self.assumptions), None)
        if given is None:
            return None
        self.assumed.append(given)
        return lambda frame: self.assumptions[given]

    def lacks(self, name: str) -> Code:
        """It is told without its namespace, unless irstep has one of that name in another."""
        if assumed := self.assumption(name):
            return assumed
        short = "::".join(name.split("::")[-2 if name.endswith("::get") else -1 :])
        is_taken = self.library.helper(short) or self.library.class_test(short)
        self.missing.append(name if is_taken else short)
        return _blocked(self.missing[-1])

    def arguments(self, tree: Branch) -> Callable[[CallFrame], list[object]]:
        parts = [
            int(child[1:-3]) if isinstance(child, str) else self.code(child)
            for child in tree.children
        ]

        def each(frame: CallFrame) -> Iterator[object]:
            for part in parts:
                yield from frame.arguments[part:] if isinstance(part, int) else [part(frame)]

        return lambda frame: [value for value in each(frame) if value is not AMBIENT]

    def on_number(self, token: str) -> Code:
        number: float
        if token.startswith("0x") or re.fullmatch(r"([1-9]\d*|0[0-7]*)[uUlL]*", token):
            number = literal(token)
        else:
            number = float(token.rstrip("fFuUlL"))
            number = FloatAttr(number).plain if token[-1] in "fF" else number
        return lambda frame: number

    def on_string(self, *tokens: str) -> Code:
        text = "".join(re.sub(r"\\(.)", r"\1", token[1:-1]) for token in tokens)
        return lambda frame: text

    def on_placeholder(self, token: str) -> Code:
        if token[1:].isdigit():
            index = int(token[1:])
            self.count = max(self.count, index + 1)
            return lambda frame: frame.arguments[index]
        if token == "$_self":
            return lambda frame: frame.subject
        if token in ("$_builder", "$_loc", "$_ctxt"):
            return lambda frame: AMBIENT
        return self.lacks(str(token))

    def on_name(self, token: str) -> Code:
        name, _ = _split(token)
        if name in _CONSTANTS:
            return lambda frame: _CONSTANTS[name]
        if "::" in name:
            case = self.library.enum_case(name)
            return self.lacks(name) if case is None else lambda frame: case
        if name == "rewriter":
            return lambda frame: AMBIENT
        if name not in self.locals:
            self.free.add(name)
        return lambda frame: frame.names[name]

    def on_braces(self, arguments: Branch) -> Code:
        values = self.arguments(arguments)
        return lambda frame: tuple(values(frame))

    def on_construct(self, token: str, arguments: Branch) -> Code:
        if _CONTAINER.fullmatch(_split(token)[0]):
            return self.on_braces(arguments)
        return self.on_call(token, arguments)

    def on_call(self, token: str, arguments: Branch) -> Code:
        name, template = _split(token)
        scope, _, last = name.rpartition("::")
        values = self.arguments(arguments)
        if cast := _CAST.match(name):
            return self.cast(cast, template, lambda frame: values(frame)[0])
        if last == "create" and scope.endswith("Op"):
            return self.create(scope, values)
        if assumed := self.assumption(name):
            return assumed
        if native := self.library.helper(name):
            return self.native(native, template, values)
        if _CONTAINER.fullmatch(name):
            return lambda frame: _gathered(values(frame), counts="ector" in last)
        if (
            last.endswith(("Attr", "Attribute"))
            and not arguments.children
            and self.library.class_test(name)
        ):
            return lambda frame: None
        return self.lacks(name)

    def native(
        self, native: Native, template: str, values: Callable[[CallFrame], list[object]]
    ) -> Code:
        is_stand_in = native.home is not None and bool(native.home.files)

        def run(frame: CallFrame) -> object:
            function = native.bound(template, frame.site, self.library.traits)
            answer = _guarded(native.name, function, *values(frame))
            if is_stand_in and (answers := ANSWERS.get()) is not None:
                answers[native.name] = answer if isinstance(answer, bool) else None
            return answer

        return run

    def create(self, op_class: str, values: Callable[[CallFrame], list[object]]) -> Code:
        signature = self.library.op_class(op_class)
        if signature is None:
            return self.lacks(op_class)
        return lambda frame: signature.create(values(frame))

    def test(self, name: str) -> Test | None:
        if name.endswith("Op") and (signature := self.library.op_class(name)):
            return lambda thing: isinstance(thing, Op) and thing.name == signature.name
        if native := self.library.supplied(name):
            return lambda thing: bool(native.function(thing))
        return self.library.class_test(name)

    def cast(self, kind: re.Match[str], template: str, operand: Code) -> Code:
        tests = []
        for name in _names_in(template):
            test = self.test(name)
            if test is None:
                return self.lacks(name)
            tests.append(test)

        def run(frame: CallFrame) -> object:
            thing = operand(frame)
            fits = any(test(thing) for test in tests)
            if kind[1] == "cast" and not fits and (thing is not None or not kind[2]):
                raise undefined(f"{describe(thing)} is cast to {template}")
            return fits if kind[1] == "isa" else thing if fits else None

        return run

    def on_method(self, target: Branch, token: str, arguments: Branch) -> Code:
        name, template = _split(token)
        receiver, values = self.code(target), self.arguments(arguments)
        if assumed := self.assumption(name):
            return assumed
        if name == "create":
            template = template.removeprefix("::")
            return self.create(template, values)
        if cast := _CAST.match(name):
            return self.cast(cast, template, receiver)
        if name in ("getDefiningOp", "getAttrOfType"):

            def fetch(frame: CallFrame) -> object:
                if name == "getDefiningOp":
                    return value_of(receiver(frame)).op
                return op_of(receiver(frame)).attributes.get(str(plain(values(frame)[0])))

            kind = _CAST.match("dyn_cast")
            return self.cast(kind, template, fetch) if kind and template else fetch
        if target.children[0] in ("$_builder", "rewriter") and (
            native := self.library.helper(f"Builder::{name}")
        ):
            return self.native(native, template, values)
        if native := self.library.supplied(name):
            return self.native(native, template, lambda frame: [receiver(frame), *values(frame)])
        if name == "hasTrait":
            test = trait_test(template.removeprefix("::"), self.library.traits)
            return self.lacks(template) if test is None else lambda frame: test(receiver(frame))
        if name in TEMPLATED:
            return lambda frame: TEMPLATED[name](receiver(frame), template=template)
        signature = self.class_of(target)
        if signature and (read := accessor(signature, name)):
            return lambda frame: read(op_of(receiver(frame)))
        if name not in METHODS:
            return self.lacks(name)
        return lambda frame: _guarded(name, METHODS[name], receiver(frame), *values(frame))

    def class_of(self, tree: Branch) -> Signature | None:
        """The op that `tree` gives, if it is a cast to one."""
        token = tree.children[tree.data == "method"] if tree.data in ("method", "call") else ""
        template = _split(token)[1].removeprefix("::")
        return self.library.op_class(template) if template.endswith("Op") else None

    def on_index(self, target: Branch, index: Branch) -> Code:
        items, position = self.code(target), self.code(index)
        return lambda frame: item_of(items(frame), integer(position(frame)))

    def on_unary(self, sign: str, operand: Branch) -> Code:
        code = self.code(operand)
        return lambda frame: _guarded(sign, UNARY[sign], code(frame))

    def on_binary(self, left: Branch, sign: str, right: Branch) -> Code:
        a, b = self.code(left), self.code(right)
        return lambda frame: _guarded(sign, BINARY[sign], a(frame), b(frame))

    def on_choice(self, *parts: Branch) -> Code:
        test, yes, no = map(self.code, parts)
        return lambda frame: (yes if test(frame) else no)(frame)

    def on_conjunction(self, *parts: Branch) -> Code:
        return _connective([self.code(part) for part in parts], decisive=False)

    def on_disjunction(self, *parts: Branch) -> Code:
        return _connective([self.code(part) for part in parts], decisive=True)

    def on_function(self, head: str, body: Branch) -> Code:
        parameters = re.findall(r"([^(,]*?)\s*(\w+)\s*[,)]", head)
        self.locals.update(name for _, name in parameters)
        run = self.code(body)

        def closure(frame: CallFrame) -> Callable[..., object]:
            def call(*values: object) -> object:
                pairs = zip(parameters, values, strict=True)
                given = {name: converted(value, type_.strip()) for (type_, name), value in pairs}
                return run(replace(frame, names={**frame.names, **given}))

            return call

        return closure

    def on_applied(self, head: str, body: Branch, arguments: Branch) -> Code:
        closure, values = self.on_function(head, body), self.arguments(arguments)
        return lambda frame: _guarded(
            "a lambda", need(closure(frame), FunctionType), *values(frame)
        )

    def on_block(self, *statements: Branch) -> Code:
        codes = [self.code(statement) for statement in statements]

        def run(frame: CallFrame) -> object:
            results = (code(frame) for code in codes)
            return next((result for result in results if result is not _NO_RESULT), _NO_RESULT)

        return run

    def on_returns(self, value: Branch) -> Code:
        return self.code(value)

    def on_declares(self, name: str, value: Branch) -> Code:
        code = self.code(value)
        self.locals.add(name)

        def run(frame: CallFrame) -> object:
            need(frame.names, dict)[name] = code(frame)
            return _NO_RESULT

        return run

    def on_branches(self, test: Branch, *branches: Branch) -> Code:
        holds, yes, *no = map(self.code, (test, *branches))
        return lambda frame: yes(frame) if holds(frame) else no[0](frame) if no else _NO_RESULT


def _names_in(template: str) -> list[str]:
    return [name.removeprefix("::") for name in template.split(",")]


def _gathered(values: list[object], counts: bool) -> object:
    """With `counts`, a number that comes first is a length, as for a vector."""
    if counts and values and isinstance(values[0], int):
        return (values[1] if values[1:] else 0,) * values[0]
    return values[0] if len(values) == 1 and not isinstance(values[0], Value) else tuple(values)


def _connective(parts: list[Code], *, decisive: bool) -> Code:
    """`&&` or `||`. An unknown part matters only if no other part decides."""

    def run(frame: CallFrame) -> bool:
        unknown = None
        for part in parts:
            try:
                if bool(part(frame)) is decisive:
                    return decisive
            except (UnknownError, ValuesUnknownError) as error:
                unknown = unknown or error
        if unknown is not None:
            raise unknown
        return not decisive

    return run
