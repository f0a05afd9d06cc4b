"""The stages of a recorded compilation: one for each pass that changed something."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from itertools import groupby, takewhile

from irstep.ir.core import Op
from irstep.ir.editor import Editor
from irstep.ir.module import Module
from irstep.rewrites.history.step import Cause, PassEnds, Reach, Reason, Stage, Step, Steps, Stop
from irstep.rewrites.replay.dumps.passes import Pass
from irstep.rewrites.replay.opening import pair_stage
from irstep.rewrites.replay.steps import Transition, pass_steps

from .events import Change, History, Maker
from .extent import step_of
from .live import Live
from .sources import Sources
from .state import State
from .terms import Terms

_NAMES = {Maker.FOLD: "(fold)", Maker.DEAD: "(dead code)", Maker.FOLDS: "(folds and dead code)"}
_IN_PIECES = (Maker.OUTSIDE, Maker.PASS, Maker.FOLDS)
_LATER = "its change is shown with a later step, as the compiler has not yet rewired all uses"


class Playback:
    """Takes one timeline's module through a compilation, from after its `first` changes on."""

    def __init__(
        self,
        history: History,
        terms: Terms,
        sources: Sources,
        checked: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self.history, self.sources, self._terms, self._checked = history, sources, terms, checked
        self._steps_until = [0]
        self.first, self._given = 1, 0
        self._waiting = 0
        self._live: Live | None = None

    def stages(self) -> list[Stage]:
        """A pass that runs on one function after another is one stage."""
        numbered = list(enumerate(self.history.changes))[self.first :]
        groups = groupby(numbered, lambda entry: entry[1].within.title)
        named = [(name, list(group)) for name, group in groups] or [("(no change)", [])]
        return [Stage(name, partial(self._run, changes), source=self) for name, changes in named]

    def shared_with(self, other: Playback) -> int:
        """How many changes this compilation has in common with another run of it."""
        pairs = zip(self.history.changes, other.history.changes, strict=False)
        same = takewhile(
            lambda two: len({(c.maker, c.pattern, c.within.path) for c in two}) == 1, pairs
        )
        with self._checked():
            return self._whole(len(list(same)))[0]

    def stages_after(self, other: Playback, changes: int) -> list[Stage]:
        """Those that follow the steps that `other` has given for its first `changes` changes."""
        self.first, self._given = changes, other._steps_until[changes]
        self._steps_until = other._steps_until[:changes]
        # A script that does not seed its weights has others each time.
        bridge = pair_stage(self._at(changes), "(another run of the command)")

        def cross(module: Module) -> Steps:
            for step in bridge.run(module):
                self._given += 1
                yield step
            return Stop(Reason.END)

        return [Stage(bridge.name, cross, source=self), *self.stages()]

    def op(self, number: int, changes: int) -> Op | None:
        """The op that had this number after so many changes, if the steps so far have shown it."""
        return self._live.op_after(number, changes) if self._live else None

    def steps_until(self, changes: int) -> int | None:
        """How many steps the first `changes` changes gave; None until they have all been taken."""
        return self._steps_until[changes] if changes < len(self._steps_until) else None

    def _run(self, changes: Sequence[tuple[int, Change]], module: Module) -> Steps:
        if self._live is None:
            with self._checked():
                self._live = Live(module, State(self.history.changes[: self.first]), self._terms)
            self._steps_until.append(self._given)
        live = self._live
        for within, group in groupby(changes, lambda entry: entry[1].within):
            run = list(group)
            ends = PassEnds(
                partial(self._at, run[0][0]), partial(self._at, run[-1][0] + 1), within.path[-1]
            )
            for index, change in run:
                steps = self._steps(live, change, ends, index + 1 == len(self.history.changes))
                while (step := self._next(steps)) is not None:
                    self._given += 1
                    yield step
                self._steps_until.append(self._given)
        return Stop(Reason.END)

    def _next(self, steps: Iterator[Step]) -> Step | None:
        with self._checked():
            return next(steps, None)

    def _at(self, count: int) -> Module:
        """The last whole state among the first `count` changes, as a module of its own."""
        with self._checked():
            return self._whole(count)[1].module(self._terms)

    def _whole(self, count: int) -> tuple[int, State]:
        state, whole = State(), 0
        for index, change in enumerate(self.history.changes[:count], 1):
            state.apply(change)
            if state.is_whole():
                state.pending.clear()
                whole = index
        return (whole, state) if whole == count else self._whole(whole)

    def _steps(self, live: Live, change: Change, ends: PassEnds, is_last: bool) -> Iterator[Step]:
        live.state.apply(change)
        name = change.pattern or _NAMES.get(change.maker) or change.within.path[-1]
        cause = Cause(name, change.remark)
        if change.pattern:
            cause = replace(cause, origin=self.sources.origin(name))
        root, editor = live.ops.get(change.root), Editor(live.module)
        is_due = change.maker in (Maker.PATTERN, Maker.END)
        if not live.state.is_whole():
            if change.maker is not Maker.FAILED_PATTERN:
                self._waiting += 1
                later = replace(cause, formula=change.remark or _LATER)
                yield _within_whole(step_of(editor.finish(), later, root, ends))
            return
        if change.maker in _IN_PIECES:
            # The driver hoists constants as it goes, which is not worth a step.
            if is_last or not live.only_moves_constants():
                yield from self._pieces(live, change, name, ends)
            return
        if change.maker is Maker.FAILED_PATTERN:
            if not is_last and live.only_moves_constants():
                return
            cause = Cause(f"(left by {name})", "the pattern failed after it had changed this")
        live.patch(editor)
        if editor.has_edits or is_due:
            waiting, self._waiting = self._waiting, 0
            if waiting:
                cause = replace(cause, formula=f"with the changes of the {waiting} steps before")
            step = step_of(editor.finish(), cause, root, ends)
            yield _within_whole(step) if waiting else step

    def _pieces(self, live: Live, change: Change, name: str, ends: PassEnds) -> Iterator[Step]:
        number, self._waiting = live.scope(), 0
        old, new = live.ops[number], live.state.build(number, self._terms)
        lead = "without a pattern, " if change.maker is Maker.PASS else ""
        for step in pass_steps(
            live.module, Transition(old, new, Module(new)), Pass((name,)), ends, ()
        ):
            yield replace(step, cause=replace(step.cause, formula=lead + step.cause.formula))
        live.bind(number, old)


def _within_whole(step: Step) -> Step:
    assert step.share is not None
    return replace(step, share=replace(step.share, reach=Reach.FUNCTION))
