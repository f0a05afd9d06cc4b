"""Turns the text of a C++ expression into a Python function, and lists the helpers it lacks."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from importlib.resources import files
from typing import TYPE_CHECKING

from irstep.ir.attributes import FloatAttr
from irstep.ir.core import Op, Value
from irstep.ir.errors import ValuesUnknownError
from irstep.rewrites.rules.rule import UnknownError
from irstep.rewrites.tablegen.native import Native, Site

from .classes import Test, class_test
from .methods import METHODS, TEMPLATED
from .objects import (
    AMBIENT,
    DYNAMIC,
    describe,
    integer,
    item_of,
    need,
    op_of,
    plain,
    undefined,
    value_of,
)
from .operators import BINARY, UNARY
from .signature import Signature

if TYPE_CHECKING:
    from lark import Lark, Token, Tree

    Branch = Tree[Token]


@dataclass(frozen=True, slots=True)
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


@dataclass(frozen=True)
class Callables:
    """What a fragment may call."""

    natives: Mapping[str, Native]
    assumptions: Mapping[str, bool]
    op_class: Callable[[str], Signature | None]


def translate(text: str, library: Callables, title: str) -> Fragment:
    """`title` names the helper that would stand for all of `text`, if it cannot be read."""
    tree = _parse(text)
    translator = _Translator(library)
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


_CONSTANTS = {"true": True, "false": False, "nullptr": None, "nullopt": None, "kDynamic": DYNAMIC}
_CONTAINER = re.compile(r"(SmallVector|ArrayRef|vector|\w+Range|NamedAttribute)$")
_CAST = re.compile(r"(isa|cast|dyn_cast)(_or_null|_and_nonnull|_if_present|_and_present)?$")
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
        raise UnknownError(f"{name} has no answer for {given} ({error})") from error


@dataclass
class _Translator:
    """Each `on_RULE` translates a rule of the grammar."""

    library: Callables
    missing: list[str] = field(default_factory=list)
    assumed: list[str] = field(default_factory=list)
    free: set[str] = field(default_factory=set)
    locals: set[str] = field(default_factory=set)
    count: int = 0

    def code(self, tree: Branch | Token) -> Code:
        assert not isinstance(tree, str)
        made: Code = getattr(self, f"on_{tree.data}")(*tree.children)
        return made

    def lacks(self, name: str) -> Code:
        if name in self.library.assumptions:
            self.assumed.append(name)
            return lambda frame: self.library.assumptions[name]
        self.missing.append(name)
        return _blocked(name)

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
        if token.startswith("0x") or re.fullmatch(r"\d+[uUlL]*", token):
            number = int(token.rstrip("uUlL"), 16 if "x" in token else 10)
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
        scope, _, last = name.rpartition("::")
        if last in _CONSTANTS:
            return lambda frame: _CONSTANTS[last]
        if scope:
            # An enum's case is known by its name.
            return (lambda frame: last) if last[0].isupper() else self.lacks(last)
        if name == "rewriter":
            return lambda frame: AMBIENT
        if name not in self.locals:
            self.free.add(name)
        return lambda frame: frame.names[name]

    def on_braces(self, arguments: Branch) -> Code:
        values = self.arguments(arguments)
        return lambda frame: tuple(values(frame))

    def on_construct(self, token: str, arguments: Branch) -> Code:
        if _CONTAINER.search(_split(token)[0]):
            return self.on_braces(arguments)
        return self.on_call(token, arguments)

    def on_call(self, token: str, arguments: Branch) -> Code:
        name, template = _split(token)
        scope, _, last = name.rpartition("::")
        values = self.arguments(arguments)
        if cast := _CAST.match(last):
            return self.cast(cast, template, lambda frame: values(frame)[0])
        if last == "create" and scope.endswith("Op"):
            return self.create(scope, values)
        parts = name.split("::")
        for start in range(len(parts)):
            if native := self.library.natives.get("::".join(parts[start:])):
                return self.native(native, template, values)
        if _CONTAINER.search(name):
            return lambda frame: _gathered(values(frame))
        if last.endswith("Attr") and not arguments.children and last[0].isupper():
            return lambda frame: None
        return self.lacks("::".join(parts[-2:]) if last == "get" else last)

    def native(
        self, native: Native, template: str, values: Callable[[CallFrame], list[object]]
    ) -> Code:
        def run(frame: CallFrame) -> object:
            return _guarded(native.name, native.bound(template, frame.site), *values(frame))

        return run

    def create(self, op_class: str, values: Callable[[CallFrame], list[object]]) -> Code:
        signature = self.library.op_class(op_class)
        if signature is None:
            return self.lacks(op_class.rpartition("::")[2])
        return lambda frame: signature.create(values(frame))

    def test(self, name: str) -> Test | None:
        if name.endswith("Op") and (signature := self.library.op_class(name)):
            return lambda thing: isinstance(thing, Op) and thing.name == signature.name
        if native := self.library.natives.get(name.rpartition("::")[2]):
            return lambda thing: bool(native.function(thing))
        return class_test(name)

    def cast(self, kind: re.Match[str], template: str, operand: Code) -> Code:
        tests = []
        for name in template.split(","):
            test = self.test(name)
            if test is None:
                return self.lacks(name.rpartition("::")[2])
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
        if name == "create":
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
            native := self.library.natives.get(f"Builder::{name}")
        ):
            return self.native(native, template, values)
        if native := self.library.natives.get(name):
            return self.native(native, template, lambda frame: [receiver(frame), *values(frame)])
        if name in TEMPLATED:
            return lambda frame: TEMPLATED[name](receiver(frame), template=template)
        if name not in METHODS:
            return self.lacks(name)
        return lambda frame: _guarded(name, METHODS[name], receiver(frame), *values(frame))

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
        names = re.findall(r"(\w+)\s*[,)]", head)
        self.locals.update(names)
        run = self.code(body)

        def closure(frame: CallFrame) -> Callable[..., object]:
            def call(*values: object) -> object:
                given = dict(zip(names, values, strict=True))
                return run(replace(frame, names={**frame.names, **given}))

            return call

        return closure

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


def _gathered(values: list[object]) -> object:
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
