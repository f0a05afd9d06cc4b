"""Work that is done while no key is waiting: counting, laying out ahead, tracing the inputs."""

from __future__ import annotations

from irstep.ir.dialects import has
from irstep.ir.errors import IrstepError
from irstep.ir.eval.inputs import fit_inputs
from irstep.ir.eval.trace import Trace
from irstep.ir.traits import Trait
from irstep.rewrites.driver.greedy import RuleIndex
from irstep.rewrites.gradients.selection import float_arguments, weights
from irstep.rewrites.gradients.skeleton import check_differentiable
from irstep.rewrites.planning.rule_sets import load_rules, pack_names

from .rows import Job
from .state import Session


def next_chore(session: Session) -> Job | None:
    timeline, findings = session.timeline, session.findings
    if not timeline.branch.totals:
        return _count_costs(session)
    if timeline.current is not None and not session.verdicts.knows(timeline.current):
        return _check_step(session)
    if (drawn := session.graph.drawn) and drawn.band_ahead() is not None:
        return _lay_out_ahead(session)
    if session.needs_survey:
        session.needs_survey = False
        session.survey.start(session.run.request)
    session.compare_ends()
    if session.screen.minimap and session.graph.minimap is None:
        return _make_minimap(session)
    if session.graph.function not in session.differentiable:
        return _try_gradient(session)
    at_end = timeline.position == len(timeline.steps) and session.is_all_taken
    if findings.matches is None and at_end:
        return count_matches(session)
    inspecting = session.screen.is_up("op")
    if findings.trace is None and inspecting and session.run.request.inputs is not None:
        return trace_inputs(session)
    agrees = (outcome := session.outcome) and outcome.agrees
    if agrees and not findings.is_varied and session.screen.is_up("check"):
        from .suspects import try_other_constants

        return try_other_constants(session)
    return None


def _count_costs(session: Session) -> Job:
    """Left until the first graph is on screen."""
    yield None
    session.timeline.total(0)


def _check_step(session: Session) -> Job:
    yield None
    session.check_step()


def _lay_out_ahead(session: Session) -> Job:
    """So that scrolling on does not wait for a layout."""
    yield None
    if (drawn := session.graph.drawn) and (band := drawn.band_ahead()) is not None:
        drawn.layout(band)


def _make_minimap(session: Session) -> Job:
    yield None
    session.graph.make_minimap()


def _try_gradient(session: Session) -> Job:
    """Whether the footer offers `g`: the function has floats, and a rule for one of its ops."""
    function = session.graph.function
    yield None
    try:
        check_differentiable(function)
        has_floats = bool(float_arguments(function) or weights(function))
    except IrstepError:
        has_floats = False
    known = session.run.request.plan.gradients if has_floats else {}
    for op in function.walk() if known else ():
        if op.name in known:
            session.differentiable[function] = True
            return
        yield None
    session.differentiable[function] = False


def count_matches(session: Session) -> Job:
    """For each pack, the number of ops at which one of its rules matches."""
    ops, counts = list(session.timeline.module.walk()), {}
    names = {op.name for op in ops}
    for pack in pack_names():
        yield None
        rules = load_rules(pack)
        rooted = [r for r in rules if not r.pattern.names or names.intersection(r.pattern.names)]
        index, counts[pack] = RuleIndex(rooted), 0
        for op in ops if rooted else ():
            counts[pack] += index.matches_at(op)
            yield None
    session.findings.matches = counts


def trace_inputs(session: Session) -> Job:
    """Run the shown function on the user's inputs; if they are not its, the one that they are."""
    request, module = session.run.request, session.timeline.module
    if request.inputs is None:
        raise IrstepError("this needs inputs: start irstep with --inputs IN.npz")
    function = session.graph.function
    try:
        inputs = fit_inputs(function, request.inputs) if has(function, Trait.FUNCTION) else None
    except IrstepError:
        inputs = None
    if inputs is None or function.attr("sym_visibility") == "private":
        function = module.function(request.plan.function)
        inputs = fit_inputs(function, request.inputs)
    trace = Trace(function, inputs)
    for _ in trace.run():
        yield "running the function on your inputs"
    session.findings.trace = trace
