"""Starting more work from the app: rules, a gradient, and what-if forks."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from irstep.ir.core import Op
from irstep.ir.cost.models import CostChange
from irstep.ir.errors import IrstepError
from irstep.rewrites.debug.what_if import active_rules, can_fire, choice_at, fork, upcoming
from irstep.rewrites.driver.tidying import driving_of
from irstep.rewrites.gradients.selection import float_arguments, weights
from irstep.rewrites.gradients.stage import check_request, gradient_stage
from irstep.rewrites.history.branch import Branch
from irstep.rewrites.history.control import WhatIf
from irstep.rewrites.history.step_diff import diff_between
from irstep.rewrites.planning.plan import Plan
from irstep.rewrites.planning.rule_sets import PIPELINES, pack_module, pack_names
from irstep.rewrites.rules.options import ORDERS
from irstep.rewrites.rules.rule import formula_of
from irstep.tui.draw.scene.labels import shape_label
from irstep.tui.session.dialogs import Dialog
from irstep.tui.session.rows import Job, padded, row
from irstep.tui.session.state import Session

from .opening import restart, watch_files
from .stepping import next_step


def matching_packs(session: Session) -> list[tuple[str, int]]:
    return [(pack, count) for pack, count in (session.findings.matches or {}).items() if count][:9]


def run_listed(session: Session, index: int) -> None:
    packs = matching_packs(session)
    if index < len(packs):
        run_rules(session, packs[index][0])


def ask_rules(session: Session) -> None:
    counts = session.findings.matches or {}
    about = {pack: formula_of(pack_module(pack)) for pack in pack_names()}
    about |= {name: " → ".join(stages) for name, stages in PIPELINES.items()}
    rows = [
        row(
            padded(name, 19),
            (f"{counts.get(name, ''):>5} ", "number"),
            (padded(words, 48), "dim"),
            command=partial(run_rules, spec=name),
        )
        for name, words in about.items()
    ]
    session.dialog = Dialog(
        "Run rules from here",
        [*rows, row("a .py or .td file…", command=_ask_file)],
        otherwise=run_rules,
    )


def _ask_file(session: Session) -> None:
    session.dialog = Dialog("The rule file", accept=run_rules, is_path=True)


def _set_plan(session: Session, plan: Plan) -> None:
    session.run.request = replace(session.run.request, plan=plan)


def run_rules(session: Session, spec: str) -> None:
    """At the end of the run as given, the rules become its next stage. Anywhere else they fork."""
    timeline, plan = session.timeline, session.run.request.plan
    if (
        upcoming(timeline) is None
        and not timeline.branch.choices
        and (timeline.stop is None or not timeline.stop.details)
    ):
        for stage in plan.stages(spec):
            timeline.add_stage(stage)
        _set_plan(session, replace(plan, rules=(*plan.rules, spec)))
    else:
        fork(timeline, choice_at(timeline, WhatIf.RUN, spec), plan.stages)
        session.moved()
    watch_files(session)
    next_step(session)


def ask_gradient(session: Session) -> None:
    functions = sorted(
        session.timeline.module.functions, key=lambda op: op is not session.graph.function
    )
    if not functions:
        raise IrstepError("the module has no function to differentiate")
    if len(functions) == 1:
        return _ask_wrt(session, functions[0])
    rows = [row(f"@{op.symbol}", command=partial(_ask_wrt, function=op)) for op in functions]
    session.dialog = Dialog("The gradient of which function?", rows)


def _ask_wrt(session: Session, function: Op) -> None:
    start = partial(_differentiate, name=str(function.symbol))
    arguments, held = float_arguments(function), weights(function)
    rows = []
    if len(arguments) > 1:
        rows.append(row(f"all {len(arguments)} float arguments", command=partial(start, wrt=None)))
    for value in arguments[:200]:
        shape = (f" {shape_label(value.type)}", "dim")
        rows.append(row((value.name, "value"), shape, command=partial(start, wrt=str(value.index))))
    if held:
        rows.insert(
            1,
            row(
                f"its {len(held)} weights",
                (" float constants and variables", "dim"),
                command=partial(start, wrt="weights"),
            ),
        )
    typed = Dialog(
        "By",
        [row(("argument numbers, %names or weights, with commas", "dim"))],
        lambda s, text: start(s, wrt=text),
    )
    rows.append(row("a list…", command=lambda s: setattr(s, "dialog", typed)))
    session.dialog = Dialog(f"Differentiate @{function.symbol} by", rows)


def _differentiate(session: Session, name: str, wrt: str | None) -> Job:
    timeline, plan = session.timeline, session.run.request.plan
    while session.forward() is not None:
        yield f"finishing the run: step {timeline.position:,}"
    check_request(timeline.module.function(name), wrt)
    timeline.add_stage(gradient_stage(name, wrt, plan.gradients))
    if not plan.grad:
        earlier = ("lower-gradients", *plan.rules) if plan.lower else plan.rules
        _set_plan(
            session,
            replace(
                plan, grad=True, function=name, wrt=wrt, before_grad=earlier, rules=(), lower=False
            ),
        )
    session.checker.learn(plan.gradients)
    next_step(session)


def ask_what_if(session: Session) -> None:
    from irstep.rewrites.record.why import playback_at

    from .recorded import ask_disable

    timeline = session.timeline
    if playback := playback_at(timeline):
        return ask_disable(session, playback, _compare_ends)
    step, rows = upcoming(timeline), []
    if step is not None and step.matched and step.cursor is not None:
        name, root = step.cause.rule, step.matched[0]
        where = root.result.name if root.results else root.name
        rows.append(
            row(
                f"skip the next match: {name} at {where}",
                command=partial(_choose, kind=WhatIf.SKIP, name=name, op=root),
            )
        )
    for rule, op in can_fire(timeline):
        where = (
            f"{op.result.name if op.results else op.name} in @{op.function and op.function.symbol}"
        )
        rows.append(
            row(
                ("fire ", "added"),
                rule.name,
                (f" at {where}", "dim"),
                command=partial(_choose, kind=WhatIf.FIRE, name=rule.name, op=op),
            )
        )
    rules = sorted(
        active_rules(timeline), key=lambda rule: step is None or rule.name != step.cause.rule
    )
    offers = []
    for rule in rules:
        offers.append(
            row(
                ("disable ", "removed"),
                rule.name,
                command=partial(_choose, kind=WhatIf.DISABLE, name=rule.name),
            )
        )
        offers.append(
            row(
                ("benefit ", "changed"),
                rule.name,
                (f" is {rule.benefit}", "dim"),
                command=partial(_ask_benefit, name=rule.name),
            )
        )
    if driving := driving_of(rules):
        order = ORDERS[not driving.bottom_up]
        again = row(f"run again with ops visited {order}", command=partial(_reorder, order=order))
        offers.insert(2, again)
    if not rows and not offers:
        raise IrstepError("no rule runs here; r runs a pack from this step")
    first = 3 if driving else 2
    session.dialog = Dialog(
        f"What if, after step {timeline.position}…",
        [*rows[:1], *offers[:first], *rows[1:], *offers[first:]],
    )


def _reorder(session: Session, order: str) -> Job:
    request = session.run.request
    plan = replace(request.plan, options=replace(request.plan.options, order=order))
    yield from restart(session, replace(request, plan=plan))
    session.say(f"ops are visited {order}")


def _ask_benefit(session: Session, name: str) -> None:
    def accept(session: Session, text: str) -> None:
        if not (text.removeprefix("-").isdecimal() and len(text) < 10):
            raise IrstepError(f"a benefit is a whole number, not '{text}'")
        _choose(session, WhatIf.BENEFIT, name, benefit=int(text))

    session.dialog = Dialog(f"The new benefit of {name}", accept=accept)


def _choose(
    session: Session, kind: WhatIf, name: str, op: Op | None = None, benefit: int = 0
) -> None:
    branch = fork(session.timeline, choice_at(session.timeline, kind, name, op, benefit))
    session.moved()
    ended = ", where no rule fires" if session.forward() is None else ""
    session.say(f"a new branch: {branch.name}{ended}. B lists the branches")


def ask_branch(session: Session) -> None:
    timeline, rows = session.timeline, []
    for branch in timeline.branches:
        steps = f"  {len(branch.steps):,}{'' if branch.stop else '+'} steps"
        mark = ("▶ " if branch is timeline.branch else "  ", "key")
        rows.append(
            row(
                mark,
                f"go to {branch.name}",
                (steps, "dim"),
                command=partial(_switch, branch=branch),
            )
        )
    for branch in timeline.branches:
        if branch is not timeline.branch:
            rows.append(
                row(
                    f"  compare the ends of this and of {branch.name}",
                    command=partial(_compare_ends, other=branch),
                )
            )
    rows.append(row("  compare this step with another…", command=_ask_comparison))
    session.dialog = Dialog("Branches", rows)


def _switch(session: Session, branch: Branch) -> None:
    session.timeline.switch(branch, min(session.timeline.position, len(branch.steps)))
    session.moved()


def _compare_ends(session: Session, other: Branch) -> Job:
    timeline, mine = session.timeline, session.timeline.branch
    for branch in (other, mine):
        _switch(session, branch)
        while session.forward() is not None:
            yield f"finishing {branch.name}: step {timeline.position:,}"
    _compare(
        session, (other, len(other.steps)), f"− the end of {other.name}   + the end of {mine.name}"
    )


def _ask_comparison(session: Session) -> None:
    def accept(session: Session, text: str) -> Job:
        timeline, here = session.timeline, session.timeline.position
        if not (text.isdecimal() and len(text) < 10):
            raise IrstepError(f"'{text}' is not a step's number")
        yield from session.travel(int(text))
        there = timeline.position
        yield from session.travel(here)
        _compare(session, (timeline.branch, there), f"− step {there}   + step {here}")

    session.dialog = Dialog("Compare this step with step", accept=accept, text="0")


def _compare(session: Session, other: tuple[Branch, int], title: str) -> None:
    timeline = session.timeline
    new = timeline.total(timeline.position)
    old = other[0].totals[other[1]]
    costs = CostChange(old, new).words()
    rows = diff_between(timeline, other, (timeline.branch, timeline.position))
    session.findings.comparison = title, costs or ["the same cost"], rows
    session.screen.show("diff")
