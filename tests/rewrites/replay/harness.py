"""Replays a change and checks all that must hold at each of its steps."""

from collections import Counter

from irstep.ir.core import defined_values
from irstep.ir.syntax.loading import read_source
from irstep.ir.syntax.printer import to_text
from irstep.ir.syntax.reader import parse
from irstep.ir.wellformed import check_structure
from irstep.rewrites.check.checker import Checker
from irstep.rewrites.history.step import Reason
from irstep.rewrites.history.timeline import Timeline
from irstep.rewrites.replay.opening import find_replays, pair_stage


def canonical(root, *, stated_only=False):
    """All of an op but its names and locations, in order. It shares no code with the diff.
    `stated_only` leaves out the types that only the users of an opaque op tell."""

    def types(op, values):
        return [None if stated_only and op.opaque else str(value.type) for value in values]

    numbers = {value: index for index, value in enumerate(defined_values(root))}
    blocks = [block for op in root.walk() for region in op.regions for block in region.blocks]
    numbers |= {block: index for index, block in enumerate(blocks)}
    return [
        (
            op.name,
            [numbers[used] for used in (*op.operands, *op.successors)],
            types(op, op.results),
            dict(op.attributes),
            [
                [(types(op, b.arguments), len(list(b))) for b in region.blocks]
                for region in op.regions
            ],
        )
        for op in root.walk()
    ]


def replays_of(path):
    return find_replays(str(path), None if path.is_dir() else read_source(path))


def timeline_of(replay, rules=()):
    return Timeline(replay.load(), replay.stages(rules))


def pair_timeline(before, after, rules=()):
    return Timeline(parse(before), [pair_stage(parse(after), "pass", rules)])


def assert_valid(module):
    assert [problem.message for problem in check_structure(module.walk())] == []
    inside = set(module.walk())
    for value in defined_values(module.op):
        assert all(user in inside and value in user.operands for user in value.users)
    # Reading the text back also shows that no name is defined twice or hidden by another.
    again = parse(to_text(module))
    assert canonical(again.op, stated_only=True) == canonical(module.op, stated_only=True)


def play(timeline, last):
    """Go to the end, which must be the module `last`, then back, and to the end again."""
    module, first = timeline.module, to_text(timeline.module)
    start = canonical(module.op)
    while (step := timeline.forward()) is not None:
        assert step.fault is None
        assert_valid(module)
    assert timeline.stop.reason is Reason.END
    assert canonical(module.op) == canonical(last.op)
    end = to_text(module)
    timeline.seek(0)
    assert canonical(module.op) == start
    assert to_text(module) == first or module.header or module.footer
    timeline.run()
    assert to_text(module) == end
    return timeline.steps


def outcomes(timeline):
    timeline.seek(0)
    checker = Checker(timeline)
    return [checker.check() for _ in iter(timeline.forward, None)]


def names(ops):
    return Counter(op.name for op in ops)
