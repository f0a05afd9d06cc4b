"""Evaluates values, and gives a record the fields of its classes."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from irstep.ir.errors import InputError

from .operators import OPERATORS, bounded, expect, items
from .scope import PASSES_OVER, Scope, Template, did_you_mean
from .syntax import Node
from .values import Dag, Datum, Entry, Lazy, Record, SourcePlace, as_text, spell

_ESCAPE = re.compile(r"\\(.)")
_PLAIN_TYPES: dict[str, type] = {
    **dict.fromkeys(("int", "bit"), int),
    **dict.fromkeys(("string", "code"), str),
    "list": tuple,
    "dag": Dag,
}


def evaluate(node: Node, scope: Scope) -> Datum:
    try:
        return _EVALUATORS[node[0]](node, scope)
    except (TypeError, ValueError, IndexError, OverflowError) as error:
        if node[0] != "call":
            raise scope.place(node).error(str(error)) from None
        bang = node[3][0]
        reason = "it takes other arguments" if "positional arg" in str(error) else error
        raise scope.place(bang).error(f"{bang[2]}: {reason}") from None


def lazily(node: Node, scope: Scope) -> Lazy:
    return Lazy(lambda: evaluate(node, scope), scope.place(node))


def known(value: Datum, place: SourcePlace) -> Lazy:
    return Lazy(lambda: value, place)


def name_part(node: Node, scope: Scope) -> Datum:
    """In a record's name and after `#`, a word that is not a local variable stands for itself."""
    if node[0] == "ID" and node[2] not in ("true", "false") and scope.local(node[2]) is None:
        return node[2]
    if node[0] == "paste":
        return _joined(name_part(node[3][0], scope), node[3][1:], scope)
    return evaluate(node, scope)


def check_assertion(node: Node, scope: Scope) -> None:
    keyword, test, message = node[3]
    if not evaluate(test, scope):
        raise scope.place(keyword).error(f"assertion failed: {evaluate(message, scope)}")


def class_named(token: Node, scope: Scope) -> Template:
    template = scope.program.template(token[2])
    if template is None:
        hint = did_you_mean(token[2], scope.program.names())
        raise scope.place(token).error(f"there is no class {token[2]}{hint}")
    return template


def bind_arguments(template: Template, use: Node, caller: Scope, inner: Scope) -> None:
    """Enter the arguments of `use`, which is `Name<…>`, into `inner`."""
    place = caller.place(use[3][0])
    declared = {parameter[3][1][2]: parameter[3] for parameter in template.parameters}
    positions = iter(declared)
    given: dict[str, Node] = {}
    for argument in use[3][1:]:
        if argument[0] == "setting":
            given[argument[3][0][2]] = argument[3][1]
        elif (position := next(positions, None)) is not None:
            given[position] = argument
        else:
            raise place.error(f"{template.name} takes at most {len(declared)} arguments")
    for name in given.keys() - declared.keys():
        raise place.error(f"{template.name} has no argument {name}")
    for name, (type_, _, *default) in declared.items():
        if name in given:
            inner.variables[name] = _typed(given[name], caller, type_, name)
        elif default:
            inner.variables[name] = lazily(default[0], inner)
        else:
            raise place.error(f"{template.name} needs its argument {name}")


def inherit(record: Record, fields: dict[str, Lazy], use: Node, caller: Scope) -> None:
    """Give `record` the fields of the class that `use` names."""
    template = class_named(use[3][0], caller)
    around, variables = template.scope, {"NAME": known(record.name, record.place)}
    inner = Scope(around.program, around.source, variables, around, heir=record)
    bind_arguments(template, use, caller, inner)
    for parent in template.parents:
        inherit(record, fields, parent, inner)
    fill_body(record, fields, template.settings, template.body, inner)


def fill_body(
    record: Record,
    fields: dict[str, Lazy],
    settings: Sequence[tuple[Node, Scope]],
    body: Sequence[Node],
    outer: Scope,
) -> None:
    """Apply the `let`s around a record or class, and then its body."""
    for setting, around in settings:
        fields[setting[3][0][2]] = lazily(setting[3][1], around)
    scope = outer.inner(dict(outer.variables), record)
    for item in body:
        kind, _, _, parts = item
        if kind == "field":
            unset = known(None, scope.place(parts[1]))
            fields[parts[1][2]] = lazily(parts[2], scope) if parts[2:] else unset
        elif kind == "setting":
            fields[parts[0][2]] = lazily(parts[1], scope)
        elif kind == "extension":
            fields[parts[1][2]] = _extended(fields.get(parts[1][2]), parts, scope)
        elif kind == "defvar":
            scope.variables[parts[0][2]] = lazily(parts[1], scope)
    for item in body:
        if item[0] == "assert_":
            check_assertion(item, scope)


def _extended(old: Lazy | None, parts: Sequence[Node], scope: Scope) -> Lazy:
    """`let append name = value` and `let prepend name = value`."""
    (_, _, mode, _), _, value = parts
    place = scope.place(parts[0])
    if mode not in ("append", "prepend"):
        raise place.error(f"expected append or prepend, found '{mode}'")

    def make() -> Datum:
        before, added = old.get() if old else None, evaluate(value, scope)
        if before is None:
            return added
        pair = (before, added) if mode == "append" else (added, before)
        name = {str: "strconcat", Dag: "con"}.get(type(before), "listconcat")
        try:
            return OPERATORS[name](*pair)
        except (TypeError, ValueError) as error:
            raise place.error(str(error)) from None

    return Lazy(make, place)


def _typed(node: Node, scope: Scope, type_: Node, name: str) -> Lazy:
    # Only the plain types are checked: the prelude's classes are not all of MLIR's.
    def make() -> Datum:
        value, wanted = evaluate(node, scope), type_[3][0][2]
        if value is not None and not isinstance(value, _PLAIN_TYPES.get(wanted, object)):
            raise scope.place(node).error(f"{name} is {spell(value):.60}, needs to be a {wanted}")
        return value

    return Lazy(make, scope.place(node))


def _name(node: Node, scope: Scope) -> Datum:
    name = node[2]
    if found := scope.local(name) or scope.program.variables.get(name):
        return found.get()
    if name in ("true", "false"):
        return int(name == "true")
    if record := scope.program.record(name):
        return record
    if scope.heir and name in scope.heir.fields:
        return scope.heir.get(name)
    if template := scope.program.template(name):
        raise ValueError(f"{name} is a class; write {template.name}<…> for an instance")
    raise ValueError(f"{name} is not defined{did_you_mean(name, scope.program.names())}")


def _string(node: Node, scope: Scope) -> str:
    escapes = {"n": "\n", "t": "\t"}
    return _ESCAPE.sub(lambda found: escapes.get(found[1], found[1]), node[2][1:-1])


def _joined(left: Datum, rest: Sequence[Node], scope: Scope) -> Datum:
    if isinstance(left, tuple):
        return left + (items(evaluate(rest[0], scope)) if rest else ())
    joined = as_text(left) + (as_text(name_part(rest[0], scope)) if rest else "")
    bounded(len(joined) // 16)
    return joined


def _span(node: Node, scope: Scope) -> tuple[Datum, ...]:
    first, last = (expect(evaluate(end, scope), int) for end in node[3])
    # `1-3` is read as 1 and -3.
    last = -last if node[3][1][2].startswith("-") else last
    bounded(abs(last - first))
    return tuple(range(first, last + 1) if first <= last else range(first, last - 1, -1))


def _pieces(nodes: Sequence[Node], scope: Scope) -> tuple[Datum, ...]:
    values = (evaluate(node, scope) for node in nodes)
    return tuple(x for value in values for x in (value if isinstance(value, tuple) else (value,)))


def _list(node: Node, scope: Scope) -> Datum:
    values = []
    for item in node[3][1:]:
        try:
            values += [] if item[0] == "type" else [evaluate(item, scope)]
        except InputError:
            if not PASSES_OVER.get():
                raise
    return tuple(values)


def _at(values: Datum, index: Datum) -> Datum:
    if not 0 <= expect(index, int) < len(items(values)):
        raise IndexError(f"a list of {len(items(values))} has no item {index}")
    return items(values)[expect(index, int)]


def _slice(node: Node, scope: Scope) -> Datum:
    values = evaluate(node[3][0], scope)
    return tuple(_at(values, index) for index in _pieces(node[3][1:], scope))


def _member(node: Node, scope: Scope) -> Datum:
    record, token = expect(evaluate(node[3][0], scope), Record), node[3][1]
    if token[2] not in record.fields:
        hint = did_you_mean(token[2], record.fields)
        raise scope.place(token).error(f"{spell(record):.60} has no field {token[2]}{hint}")
    return record.get(token[2])


def _entry(node: Node, scope: Scope) -> Entry:
    first, last = node[3][0], node[3][-1]
    value = None if first[0] == "VAR" else evaluate(first, scope)
    return Entry(value, last[2][1:] if last[0] == "VAR" else None, scope.place(first))


def _dag(node: Node, scope: Scope) -> Dag:
    operator, *arguments = (_entry(entry, scope) for entry in node[3][1:])
    return Dag(operator, tuple(arguments))


def _instance(node: Node, scope: Scope) -> Record:
    token, *arguments = node[3]
    written = (lazily(each[3][1] if each[0] == "setting" else each, scope) for each in arguments)
    return Record(
        "",
        class_named(token, scope).ancestors,
        scope.place(token),
        lambda record, fields: inherit(record, fields, node, scope),
        (token[2], tuple(written)),
    )


def _cond(node: Node, scope: Scope) -> Datum:
    for test, value in zip(node[3][1::2], node[3][2::2], strict=True):
        if evaluate(test, scope):
            return evaluate(value, scope)
    raise ValueError("no case of this !cond holds")


def _call(node: Node, scope: Scope) -> Datum:
    bang, *arguments = node[3]
    name = bang[2][1:]
    type_ = arguments.pop(0)[3][0][2] if arguments and arguments[0][0] == "type" else ""
    if name in _BINDING:
        return _BINDING[name](scope, *arguments)
    values = [evaluate(argument, scope) for argument in arguments]
    if name in _TYPED:
        return _TYPED[name](scope, type_, *values)
    if name == "dag":
        return _made_dag(scope.place(bang), *values)
    if name not in OPERATORS:
        raise ValueError(f"there is no such operator{did_you_mean(name, OPERATORS)}")
    return OPERATORS[name](*values)


def _made_dag(place: SourcePlace, operator: Datum, values: Datum, names: Datum) -> Dag:
    blank = (None,) * len(items(names if values is None else values))
    pairs = zip(items(values or blank), items(names or blank), strict=True)
    entries = (
        Entry(value, None if name is None else as_text(name), place) for value, name in pairs
    )
    return Dag(Entry(operator, None, place), tuple(entries))


def _with(scope: Scope, body: Node, *bound: tuple[Node, Datum]) -> Datum:
    variables = {token[2]: known(value, scope.place(token)) for token, value in bound}
    return evaluate(body, scope.inner(variables))


def _foreach(scope: Scope, variable: Node, sequence: Node, body: Node) -> Datum:
    def mapped(entry: Entry) -> Entry:
        if isinstance(entry.value, Dag):
            return Entry(over(entry.value), entry.name, entry.place)
        return Entry(_with(scope, body, (variable, entry.value)), entry.name, entry.place)

    def over(value: Datum) -> Datum:
        if isinstance(value, Dag):
            return Dag(mapped(value.operator), tuple(map(mapped, value.arguments)))
        return tuple(_with(scope, body, (variable, item)) for item in items(value))

    return over(evaluate(sequence, scope))


def _filter(scope: Scope, variable: Node, sequence: Node, test: Node) -> Datum:
    values = items(evaluate(sequence, scope))
    return tuple(item for item in values if _with(scope, test, (variable, item)))


def _fold(scope: Scope, start: Node, sequence: Node, total: Node, each: Node, body: Node) -> Datum:
    value = evaluate(start, scope)
    for item in items(evaluate(sequence, scope)):
        value = _with(scope, body, (total, value), (each, item))
    return value


def _isa(scope: Scope, type_: str, value: Datum) -> int:
    if type_ in _PLAIN_TYPES:
        return int(isinstance(value, _PLAIN_TYPES[type_]))
    return int(isinstance(value, Record) and value.is_a(type_))


def _cast(scope: Scope, type_: str, value: Datum) -> Datum:
    if type_ in ("string", "code"):
        return as_text(value)
    if type_ in ("int", "bit") and isinstance(value, tuple):
        return sum(expect(bit, int) << place for place, bit in enumerate(reversed(value)))
    if isinstance(value, str) and type_ not in _PLAIN_TYPES:
        name, value = value, scope.program.record(value)
        if value is None:
            raise ValueError(f"there is no record {name}")
    if type_ != "bits" and not _isa(scope, type_, value):
        raise TypeError(f"{spell(value):.60} is not a {type_}")
    return value


def _instances(scope: Scope, type_: str, pattern: Datum = "") -> Datum:
    found = sorted(scope.program.records.items())
    return tuple(r for name, r in found if r.is_a(type_) and OPERATORS["match"](name, pattern))


_BINDING: dict[str, Callable[..., Datum]] = {
    "if": lambda scope, test, yes, no: evaluate(yes if evaluate(test, scope) else no, scope),
    "foreach": _foreach,
    "filter": _filter,
    "foldl": _fold,
}
_TYPED: dict[str, Callable[..., Datum]] = {
    "isa": _isa,
    "cast": _cast,
    "exists": lambda scope, type_, name: _isa(scope, type_, scope.program.record(name)),
    "instances": _instances,
}
_EVALUATORS: dict[str, Callable[[Node, Scope], Datum]] = {
    "ID": _name,
    "INT": lambda node, scope: int(node[2], 0 if node[2][:2] in ("0x", "0b") else 10),
    "STRING": _string,
    "CODE": lambda node, scope: node[2][2:-2],
    "UNSET": lambda node, scope: None,
    "strings": lambda node, scope: "".join(_string(part, scope) for part in node[3]),
    "list": _list,
    "bits": lambda node, scope: _pieces(node[3], scope),
    "span": _span,
    "paste": lambda node, scope: _joined(evaluate(node[3][0], scope), node[3][1:], scope),
    "item": lambda node, scope: _at(*(evaluate(part, scope) for part in node[3])),
    "slice": _slice,
    "member": _member,
    "dag": _dag,
    "instance": _instance,
    "call": _call,
    "cond": _cond,
}
