"""Turns the change that one pass made into steps."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from irstep.ir.collector import collector_paused
from irstep.ir.core import Block, Op, Value
from irstep.ir.dialects import effect_of, has
from irstep.ir.dialects.definition import Effect
from irstep.ir.diff.structure import diff_ops
from irstep.ir.editor import Change, Editor
from irstep.ir.edits import PlaceOp, SetAttributes, SetOperands, SetType, redo, undo
from irstep.ir.module import Module
from irstep.ir.traits import Trait
from irstep.ir.wellformed import check_structure
from irstep.rewrites.driver.greedy import RuleIndex, is_attached
from irstep.rewrites.history.step import Cause, PassEnds, Reach, Share, Step
from irstep.rewrites.rules.rule import Rule

from .dumps.adoption import Adopter
from .dumps.passes import Pass
from .dumps.symbols import name_of
from .explain import Explanation, describe, explain
from .naming import Namesakes
from .ordering import arrange
from .patch import Patch
from .pieces import Piece, PieceKind, ancestors, changes_shape, split

_FAILED = "the pass failed"


@dataclass
class _PendingStep:
    """A step in the making: one piece, or several if the IR is not valid between them."""

    editor: Editor
    words: list[str] = field(default_factory=list)
    reach: Reach = Reach.NOTHING
    functions: dict[Op, str] = field(default_factory=dict)
    matched: list[Op] = field(default_factory=list)
    replaced: list[tuple[Value, Value]] = field(default_factory=list)
    inner: set[Value] = field(default_factory=set)
    explanation: Explanation | None = None
    symbols: set[str | None] = field(default_factory=set)


@dataclass(frozen=True)
class Transition:
    """The op `old` of the live module, which is to become `new`, an op of `origin`."""

    old: Op
    new: Op
    origin: Module


def pass_steps(
    module: Module, transition: Transition, made_by: Pass, ends: PassEnds, rules: Sequence[Rule]
) -> Iterator[Step]:
    """All steps are worked out and undone first, since each says how many there are."""
    drafts = _drafts(module, transition, RuleIndex(rules))
    if made_by.failed and not drafts:
        drafts = [_PendingStep(Editor(module), ["no change was dumped"], Reach.NOTHING)]
    changes = [draft.editor.finish() for draft in drafts]
    for change in reversed(changes):
        undo(change.edits)
    for number, (draft, change) in enumerate(zip(drafts, changes, strict=True), 1):
        words = [_FAILED, *draft.words] if made_by.failed else draft.words
        name = made_by.name_at(draft.symbols)
        formula = f"piece {number} of {len(drafts)}: {'; '.join(words)}"
        cause = Cause(name, formula)
        if draft.explanation is not None:
            formula += f", {draft.explanation}"
            cause = replace(draft.explanation.cause, rule=name, formula=formula, bound=None)
        names = tuple(draft.functions.values())
        share = Share(ends, draft.reach, names, frozenset(draft.inner))
        function = next(iter(draft.functions), None)
        matched, replaced = tuple(draft.matched), tuple(draft.replaced)
        change = without_moves(change)
        redo(change.edits)
        yield Step(cause, change, function, matched, replaced, share=share)


@collector_paused()
def _drafts(module: Module, transition: Transition, index: RuleIndex) -> list[_PendingStep]:
    diff = diff_ops(transition.old, transition.new, only_to_tell=False)
    patch = Patch(diff, transition.new, Adopter(module, transition.origin))
    drafts: list[_PendingStep] = []
    doubtful: list[Op] = []
    namesakes = Namesakes()
    for piece in split(diff) if diff or diff.differing else ():
        if doubtful:
            draft = drafts[-1]
            draft.reach, draft.explanation = Reach.FUNCTION, None
        else:
            draft = _PendingStep(Editor(module), reach=_reach(piece))
            draft.explanation = explain(module, piece, index)
            drafts.append(draft)
        touched = [*doubtful, *_apply(draft, piece, patch)]
        live = [op for op in dict.fromkeys(touched) if is_attached(op, module)]
        doubtful = [*namesakes.part(draft.editor, live), *filter(patch.is_early, live)]
        doubtful += [problem.op for problem in check_structure(live)]
        if piece.kind is PieceKind.CONSTANTS and not draft.editor.finish().edits:
            drafts.pop()
    _put_in_order(module, patch, namesakes, drafts, must_join=bool(doubtful))
    return drafts


def _apply(draft: _PendingStep, piece: Piece, patch: Patch) -> list[Op]:
    edited = [change.old for change in piece.changed]
    old = [op for op in (*piece.removed, *edited) if op.block is not None]
    homes = [op.function for op in old]
    homes += [op.function and patch.ops.get(op.function) for op in piece.added]
    for home in homes:
        if home is not None:
            draft.functions.setdefault(home, home.symbol or "")
    own = set(old)
    draft.symbols |= _symbols_around([*old, *piece.added])
    used = [pair for pair in piece.replaced if not own.issuperset(pair[0].users)]
    draft.inner.update(r for op in edited for r in op.results if own.issuperset(r.users))
    if piece.kind is not PieceKind.OLD_SYMBOL:
        draft.matched += sorted((op for op in old if not op.symbol), key=lambda op: op.place)[::-1]
    draft.words.append(describe(piece))
    touched = patch.apply(draft.editor, piece)
    draft.replaced += [(value, patch.values[new]) for value, new in used]
    if piece.kind in (PieceKind.NEW_SYMBOL, PieceKind.OLD_SYMBOL):
        made = (patch.ops[op] for op in piece.added if has(op, Trait.FUNCTION))
        functions = {op: op.symbol or "" for op in made}
        kept = {op: name for op, name in draft.functions.items() if name not in functions.values()}
        draft.functions = kept | functions
    return touched


def _symbols_around(ops: Iterable[Op | None]) -> set[str | None]:
    outer = {around for op in ops if op for around in (op, *ancestors(op))}
    # XLA names the outermost module as it does the function in it.
    return {name_of(op) for op in outer if op.regions and op.parent}


def _reach(piece: Piece) -> Reach:
    """Only ops with no effects, that stay in their blocks, can be judged apart from the rest."""
    if piece.kind is PieceKind.OLD_SYMBOL:
        matters = piece.added or any(map(_is_entry, piece.removed))
        return Reach.FUNCTION if matters else Reach.NOTHING
    if piece.kind is not PieceKind.REWRITE:
        return Reach.NOTHING
    if any(change.moved or changes_shape(change) for change in piece.changed):
        return Reach.FUNCTION
    whole = {*piece.removed, *piece.added}
    for op in (*whole, *(change.old for change in piece.changed)):
        is_enclosed = op not in whole or op.parent in whole
        if not has(op, Trait.PURE) and not (is_enclosed and effect_of(op) is Effect.TERMINATES):
            return Reach.FUNCTION
    return Reach.PIECE


def _is_entry(op: Op) -> bool:
    """Whether `op` is a public function that does something."""
    is_public = has(op, Trait.FUNCTION) and op.attr("sym_visibility", "public") == "public"
    return is_public and any(inner.operands or inner.next for inner in op.children())


def _put_in_order(
    module: Module, patch: Patch, namesakes: Namesakes, drafts: list[_PendingStep], must_join: bool
) -> None:
    """Order that no result depends on goes with the last step; that of effects is a step."""
    blocks = list(patch.disorder())
    telling = [block for block, wanted in blocks if _writes_seen(block) != _writes_seen(wanted)]
    if not drafts or (telling and not must_join):
        words = "reorders ops that have effects" if telling else "only reorders"
        drafts.append(_PendingStep(Editor(module), [words]))
    draft = drafts[-1]
    if not draft.symbols:
        draft.symbols = _symbols_around(block.parent for block, _ in blocks)
    for block in telling:
        draft.reach = Reach.FUNCTION
        if function := block.parent and block.parent.function:
            draft.functions[function] = function.symbol or ""
    for block, wanted in blocks:
        arrange(draft.editor, block, wanted)
    patch.order_blocks(draft.editor)
    namesakes.part(draft.editor, (op for _, wanted in blocks for op in wanted))
    if not draft.editor.finish().edits:
        drafts.pop()


def _writes_seen(ops: Block | Sequence[Op]) -> dict[Op, Op | None]:
    """For each op with an effect, the last write before it."""
    seen: dict[Op, Op | None] = {}
    last = None
    for op in ops:
        inner = op.walk() if op.symbol is None else ()
        effects = {effect_of(each) or Effect.WRITES for each in inner}
        if effects & {Effect.READS, Effect.WRITES}:
            seen[op] = last
            last = op if Effect.WRITES in effects else last
    return seen


def without_moves(change: Change) -> Change:
    """An op that only moved within its block is not shown as modified, unless that is all."""
    moved, edited = set[Op](), set[Op | None]()
    for edit in change.edits:
        if isinstance(edit, PlaceOp) and edit.old and edit.new and edit.old.block is edit.new.block:
            moved.add(edit.op)
        elif isinstance(edit, PlaceOp | SetOperands | SetAttributes):
            edited.add(edit.op)
        elif isinstance(edit, SetType):
            edited.update([edit.value.op, *edit.value.users])
    quiet = {op for op in moved - edited if not op.regions and not op.successors}
    modified = tuple(op for op in change.modified if op not in quiet)
    return (
        replace(change, modified=modified) if modified or change.added or change.removed else change
    )
