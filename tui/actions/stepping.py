"""Moving along the timeline, and breakpoints."""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from functools import partial

from irstep.ir.cost.models import MODELS
from irstep.ir.errors import IrstepError, counted
from irstep.rewrites.debug.breakpoints import KINDS, Breakpoint
from irstep.rewrites.history.step import Reason, Step
from irstep.tui.draw.scene.model import View
from irstep.tui.session.dialogs import Dialog
from irstep.tui.session.graph import Mode
from irstep.tui.session.rows import Job, row, wrapped
from irstep.tui.session.spans import span_of
from irstep.tui.session.state import Session

from .moving import chosen_op, jump_to


def next_step(session: Session) -> None:
    if session.screen.is_wide:
        session.screen.show("rule")
    if session.forward() is None:
        _say_ended(session)
    elif (step := session.timeline.current) is not None and step.fault is not None:
        session.say(f"rolled back: {step.fault.message}", "removed")


def previous_step(session: Session) -> None:
    if session.back() is None:
        session.say("this is the input, step 0")


def _say_ended(session: Session) -> None:
    stop = session.timeline.stop
    if not session.timeline.stages or stop is None:
        session.say("there are no rules to step through: r runs a pack, g builds a gradient")
    elif stop.reason is Reason.FIXPOINT and stop.details:
        session.say(f"the end: {stop.details[-1]}", "changed")
    elif stop.reason in (Reason.FIXPOINT, Reason.END):
        session.say(
            "the end: no rule matches any more" if stop.reason is Reason.FIXPOINT else "the end"
        )
    else:
        session.say(f"{stop.reason.value}: {stop.details[0] if stop.details else ''}", "removed")


def _run(
    session: Session, move: Callable[[], Step | None], points: Sequence[Breakpoint]
) -> Generator[str, None, bool]:
    """Whether a breakpoint stopped it. A verdict is waited for only if one needs it."""
    needs_verdict = any(point.kind == "verdict" for point in points)
    while move() is not None:
        outcome = (yield from session.awaited_outcome()) if needs_verdict else None
        yield session.progress()
        for point in points:
            if point.is_hit(session.timeline, session.run.model, outcome):
                session.say(f"stopped at {point}")
                return True
    return False


def run_on(session: Session) -> Job:
    if not (yield from _run(session, session.forward, session.breakpoints)):
        _say_ended(session)
    session.check_step()
    steps = session.timeline.steps[: session.timeline.position]
    if unchecked := len(steps) - sum(map(session.verdicts.knows, steps)):
        said = session.notice
        assert said is not None
        session.say(f"{counted(unchecked, 'step')} unchecked until x · {said.text}", said.ink)


def run_back(session: Session) -> Job:
    yield from _run(session, session.back, session.breakpoints)


def first_bad_verdict(session: Session) -> Job:
    start = session.timeline.position
    yield from session.travel(0)
    is_found = yield from _run(session, session.forward, [Breakpoint("verdict")])
    if not is_found:
        session.compare_ends()
        while session.verdicts.busy:
            session.verdicts.wait(0.01)
            yield "comparing the first state with the last"
        blamed = set(map(id, session.verdicts.findings))
        numbers = [n for n, step in enumerate(session.timeline.steps, 1) if id(step) in blamed]
        if is_found := bool(numbers):
            yield from session.travel(numbers[0])
    if is_found:
        session.screen.show("check")
        session.say(
            f"step {session.timeline.position} is the first that differs or is invalid", "removed"
        )
    else:
        yield from session.travel(start)
        outcomes = [session.verdicts.of(step) for step in session.timeline.steps]
        unknown = sum(o is not None and o.verdict.value == "unknown" for o in outcomes)
        doubt = f", but {unknown} are unknown" if unknown else ""
        session.say(f"no step differs or is invalid{doubt}")


def stage_end(session: Session) -> Job:
    timeline = session.timeline
    if session.forward() is None:
        return _say_ended(session)
    stage = timeline.branch.stage_of(timeline.position)
    while session.forward() is not None:
        if timeline.branch.stage_of(timeline.position) != stage:
            session.back()
            return
        yield f"step {timeline.position:,}"


def show_pass(session: Session, index: int) -> Job:
    """Go to the end of a stage, and show all that it changed."""
    timeline = session.timeline
    while session.steps_in(index, numbers := timeline.stage_ranges()[index]) != len(numbers):
        if session.forward() is None:
            break
        yield session.progress()
    name = timeline.stages[index].name
    if not numbers:
        is_over = session.steps_in(index, numbers) == 0
        return session.say(f"{name} changed nothing" if is_over else f"the run ends before {name}")
    yield from session.travel(numbers[-1])
    session.moved()
    session.graph.follow_span(span_of(timeline, name, numbers))
    session.screen.show("diff")


def this_pass(session: Session) -> Job | None:
    timeline = session.timeline
    if session.graph.span is not None:
        session.moved()
        return None
    if timeline.current is None and session.forward() is None:
        _say_ended(session)
        return None
    return show_pass(session, timeline.branch.stage_of(timeline.position))


def toggle_unchanged(session: Session) -> None:
    session.listing.unchanged = not session.listing.unchanged


def stage_start(session: Session) -> Job:
    branch, here = session.timeline.branch, session.timeline.position
    return session.travel(branch.stage_starts[branch.stage_of(here)] if here else 0)


def ask_step(session: Session) -> None:
    session.dialog = Dialog("Go to step", accept=_go_to_step)


def _go_to_step(session: Session, text: str) -> Job:
    if not (text.isascii() and text.isdigit() and len(text) < 12):
        raise IrstepError(f"'{text}' is not a step's number")
    yield from session.travel(int(text))
    if session.timeline.position < int(text):
        session.say(f"the run has only {session.timeline.position:,} steps")


def to_maker(session: Session) -> Job:
    op = chosen_op(session)
    number = session.timeline.made_by(op)
    yield from session.travel(number)
    jump_to(session, op)
    session.say(
        f"step {number} made this {op.name}" if number else f"this {op.name} is in the input"
    )


def to_eraser(session: Session) -> Job:
    op, start, timeline = chosen_op(session), session.timeline.position, session.timeline
    if (number := timeline.erased_by(op)) is None:
        while (step := session.forward()) is not None and (
            step.fault or op not in step.change.removed
        ):
            yield f"step {timeline.position:,}"
        number = timeline.position if step is not None else None
    yield from session.travel(start if number is None else number)
    jump_to(session, op)
    session.say(
        f"no step erases this {op.name}"
        if number is None
        else f"step {number} erased this {op.name}"
    )


def next_view(session: Session) -> None:
    graph = session.graph
    if session.timeline.current is None:
        session.say("before and after need a step: n takes one")
    elif graph.mode is not Mode.STEP:
        graph.show(Mode.STEP, None, session.timeline.current.function)
    else:
        graph.view = {View.BOTH: View.AFTER, View.AFTER: View.BEFORE}.get(graph.view, View.BOTH)


def ask_breakpoint(session: Session) -> None:
    """Offers those that are set, to clear, and those that suit the place, to set."""
    step, op = session.timeline.current, session.graph.op
    offers = {f"rule:{step.cause.rule}": "this rule"} if step else {}
    if op is not None:
        offers[f"op:{op.name}"] = "any op of this name"
        if op.results and op.function:
            offers[f"{op.result.name}@{op.function.symbol}"] = "this op"
        if op.location and (place := op.location.name or op.location.position):
            offers[f"loc:{place}"] = "this source location"
    offers |= {
        "cost": f"a rise in {session.run.model}",
        "verdict": "a step that differs or is invalid",
    }
    offers |= {
        f"cost:{model}": f"a rise in {model}" for model in MODELS if model != session.run.model
    }
    offers |= {
        f"rule:{r.name}": ""
        for stage in session.timeline.stages
        for r in stage.rules
        if f"rule:{r.name}" not in offers
    }
    taken = list(map(str, session.breakpoints))
    rows = [
        row(
            ("● " if spec in taken else "  ", "removed"),
            spec,
            (f"  {offers.get(spec, '')}", "dim"),
            command=partial(_toggle, spec=spec),
        )
        for spec in dict.fromkeys([*taken, *offers])
    ]
    rows.append(row("  type one…", command=_ask_spec))
    session.dialog = Dialog("Set or clear a breakpoint", rows, otherwise=_toggle)


def _ask_spec(session: Session) -> None:
    session.dialog = Dialog("Breakpoint", wrapped(52, (KINDS, "dim")), _toggle)


def _toggle(session: Session, spec: str) -> None:
    point = Breakpoint.parse(spec)
    if point in session.breakpoints:
        session.breakpoints.remove(point)
        session.say(f"cleared {point}")
    else:
        session.breakpoints.append(point)
        session.say(f"c and C now stop at {point}")


def ask_filter(session: Session) -> None:
    hint = [row(("a rule, an op, @function or a verdict; empty for all", "dim"))]
    session.dialog = Dialog("List only the steps with", hint, filter_steps)


def filter_steps(session: Session, text: str) -> None:
    session.listing.wanted = text
    session.listing.filtered.clear()
    session.screen.show("steps")


def group_by_rule(session: Session) -> None:
    listing = session.listing
    listing.by_rule = bool(listing.wanted) or not listing.by_rule
    filter_steps(session, "")
