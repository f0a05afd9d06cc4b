"""Runs the statements of a file, which enter classes and records into a program."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from irstep.ir.errors import printable

from .expressions import (
    bind_arguments,
    check_assertion,
    class_named,
    evaluate,
    fill_body,
    inherit,
    known,
    lazily,
    name_part,
)
from .includes import Unit
from .scope import Program, Scope, Template, did_you_mean
from .syntax import Node
from .values import Datum, Lazy, Record, SourcePlace, as_text, spell

ANONYMOUS = "anonymous_"
_MOST_STATEMENTS = 500_000


def run(unit: Unit, program: Program) -> Program:
    _Runner(program, unit).file(unit, _Context(Scope(program, unit.source, {})))
    return program


@dataclass(frozen=True)
class _Context:
    """What surrounds a statement. Within a multiclass, `prefix` is the `defm`'s name and `mixins`
    are the classes that it adds."""

    scope: Scope
    settings: tuple[tuple[Node, Scope], ...] = ()
    prefix: str | None = None
    mixins: tuple[tuple[Node, Scope], ...] = ()
    instantiated: SourcePlace | None = None

    def nested(self, variables: dict[str, Lazy] | None = None) -> _Context:
        return replace(self, scope=self.scope.inner(variables or {}))


@dataclass
class _Runner:
    """Each `on_KIND` runs a statement of that kind."""

    program: Program
    root: Unit
    count: int = 0
    prefixes: dict[tuple[str, int], str] = field(default_factory=dict)
    units: list[Unit] = field(default_factory=list)

    def file(self, unit: Unit, context: _Context) -> None:
        self.units.append(unit)
        self.program.texts[Path(unit.source.name).resolve().as_posix()] = unit.source.text
        scope = replace(context.scope, source=unit.source)
        self.block(unit.statements, replace(context, scope=scope))
        self.units.pop()

    def block(self, statements: Sequence[Node], context: _Context) -> None:
        for statement in statements:
            self.count += 1
            if self.count > _MOST_STATEMENTS:
                limit = f"the loops here make over {_MOST_STATEMENTS:,} statements"
                raise context.scope.place(statement).error(limit)
            getattr(self, f"on_{statement[0].rstrip('_')}")(context, *statement[3])

    def on_block(self, context: _Context, *statements: Node) -> None:
        self.block(statements, context.nested())

    def on_include(self, context: _Context, path: Node) -> None:
        if unit := self.units[-1].includes.get(path[1]):
            self.file(unit, context)

    def on_class(self, context: _Context, token: Node, *parts: Node) -> None:
        name, (parameters, parents, body) = token[2], (part[3] for part in parts)
        earlier = self.program.classes.get(name)
        if earlier and (earlier.parameters or earlier.parents or earlier.body):
            raise context.scope.place(token).error(f"the class {name} is defined twice")
        ancestors = self.ancestors([(parent, context.scope) for parent in parents])
        if name in ancestors:
            raise context.scope.place(token).error(f"the class {name} is derived from itself")
        self.program.classes[name] = Template(
            name, parameters, parents, body, context.scope, ancestors | {name}, context.settings
        )

    def on_multiclass(self, context: _Context, token: Node, *parts: Node) -> None:
        parameters, parents, *body = (part[3] for part in parts)
        if token[2] in self.program.multiclasses:
            raise context.scope.place(token).error(f"the multiclass {token[2]} is defined twice")
        statements = body[0] if body else ()
        self.program.multiclasses[token[2]] = Template(
            token[2], parameters, parents, statements, context.scope, frozenset(), context.settings
        )

    def on_def(
        self, context: _Context, keyword: Node, label: Node, parents: Node, body: Node
    ) -> None:
        scope = context.scope
        name, place = self.name(context, label), scope.place(keyword)
        uses = [*((parent, scope) for parent in parents[3]), *context.mixins]

        def fill(record: Record, fields: dict[str, Lazy]) -> None:
            for use, caller in uses:
                inherit(record, fields, use, caller)
            inner = scope.inner({} if scope.local("NAME") else {"NAME": known(name, place)})
            fill_body(record, fields, context.settings, body[3], inner)

        if name in self.program.records and name.startswith(ANONYMOUS):
            name = f"{ANONYMOUS}{self.count}{name}"
        if earlier := self.program.records.get(name):
            where = f"{earlier.place.source.name}:{earlier.place.line}"
            raise place.error(f"{name} is already defined at {where}")
        record = Record(name, self.ancestors(uses), place, fill, None, context.instantiated)
        self.program.records[name] = record

    def on_defm(self, context: _Context, keyword: Node, label: Node, parents: Node) -> None:
        scope, uses = context.scope, list(parents[3])
        mixins = [use for use in uses[1:] if use[3][0][2] not in self.program.multiclasses]
        prefix = self.name(context, label)
        if not label[3]:
            # As in TableGen, all turns of a loop share it, which decides the order of the rules.
            prefix = self.prefixes.setdefault((scope.source.name, keyword[1]), prefix)
        inner = replace(
            context,
            prefix=prefix,
            mixins=(*((use, scope) for use in mixins), *context.mixins),
            instantiated=scope.place(keyword) if context.prefix is None else context.instantiated,
        )
        for use in uses:
            if use not in mixins:
                self.expand(use, scope, inner)

    def expand(self, use: Node, caller: Scope, context: _Context) -> None:
        token = use[3][0]
        template = self.program.multiclasses.get(token[2])
        if template is None:
            hint = did_you_mean(token[2], self.program.multiclasses)
            raise caller.place(token).error(f"there is no multiclass {token[2]}{hint}")
        scope = template.scope.inner({"NAME": known(context.prefix, caller.place(token))})
        bind_arguments(template, use, caller, scope)
        for parent in template.parents:
            self.expand(parent, scope, context)
        settings = (*template.settings, *context.settings)
        self.block(template.body, replace(context, scope=scope, settings=settings))

    def on_defvar(self, context: _Context, token: Node, value: Node) -> None:
        scope = context.scope
        if scope.parent is None:
            self.define(context, token, lazily(value, scope))
        else:
            # Evaluated among the names as they are now, so that it can shadow one that it uses.
            earlier = replace(scope, variables=dict(scope.variables))
            scope.variables[token[2]] = lazily(value, earlier)

    def define(self, context: _Context, token: Node, value: Lazy) -> None:
        if token[2] in self.program.variables or token[2] in self.program.records:
            raise context.scope.place(token).error(f"{token[2]} is already defined")
        self.program.variables[token[2]] = value

    def on_defset(self, context: _Context, type_: Node, token: Node, body: Node) -> None:
        count = len(self.program.records)
        self.block(body[3], context)
        made = tuple(self.program.records.values())[count:]
        self.define(context, token, known(made, context.scope.place(token)))

    def on_deftype(self, context: _Context, token: Node, type_: Node) -> None:
        """Only the plain types are ever checked, so an alias needs no entry."""

    def on_let(self, context: _Context, settings: Node, body: Node) -> None:
        added = ((setting, context.scope) for setting in settings[3])
        self.on_block(replace(context, settings=(*context.settings, *added)), *body[3])

    def on_foreach(
        self, context: _Context, keyword: Node, token: Node, sequence: Node, body: Node
    ) -> None:
        place = context.scope.place(keyword)
        values = evaluate(sequence, context.scope)
        if not isinstance(values, tuple | int):
            raise context.scope.place(sequence).error(f"{spell(values):.60} is not a list")
        context = replace(context, instantiated=context.instantiated or place)
        for value in values if isinstance(values, tuple) else (values,):
            self.block([body], context.nested({token[2]: known(value, place)}))

    def on_if(self, context: _Context, test: Node, *branches: Node) -> None:
        self.block(branches[:1] if evaluate(test, context.scope) else branches[1:], context)

    def on_assert(self, context: _Context, *parts: Node) -> None:
        check_assertion(("assert_", parts[0][1], "", parts), context.scope)

    def on_dump(self, context: _Context, value: Node) -> None:
        shown = evaluate(value, context.scope)
        print(printable(shown if isinstance(shown, str) else spell(shown)), file=sys.stderr)

    def name(self, context: _Context, label: Node) -> str:
        if not label[3]:
            return f"{ANONYMOUS}{self.count}"
        parts: list[Datum] = [name_part(part, context.scope) for part in label[3]]
        try:
            name = "".join(map(as_text, parts))
        except TypeError as error:
            raise context.scope.place(label).error(str(error)) from None
        return name if "NAME" in _words(label) else (context.prefix or "") + name

    def ancestors(self, uses: Sequence[tuple[Node, Scope]]) -> frozenset[str]:
        found: frozenset[str] = frozenset()
        for use, scope in uses:
            token, *arguments = use[3]
            # An include may derive from classes of MLIR's that no rule needs, such as interfaces.
            # That is an error only if its fields are asked for, or if it looks like a rule.
            may_wait = scope.source is not self.root.source and not (
                arguments and arguments[0][0] == "dag"
            )
            if may_wait and scope.program.template(token[2]) is None:
                found |= {token[2]}
            else:
                found |= class_named(token, scope).ancestors
        return found


def _words(node: Node) -> Iterator[str]:
    yield node[2]
    for child in node[3]:
        yield from _words(child)
