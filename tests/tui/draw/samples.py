"""Scenes to draw: a batch-norm step, a chain of residual blocks, and seeded random ones."""

import random

from irstep.tui.draw.export.pictures import Picture
from irstep.tui.draw.scene.model import (
    Feed,
    Group,
    Mark,
    Node,
    NodeInput,
    NodeKind,
    NodeOutput,
    Scene,
)

BIG = "1x56x56x64"


def op(key, title, detail="", *inputs, **fields):
    """A node with one result. An input is a key (a wire), a label (folded) or an `NodeInput`."""
    forms = {
        int: lambda source: NodeInput(f"%{source}", Feed.WIRE, source),
        str: lambda label: NodeInput(label, Feed.FOLDED),
        NodeInput: lambda operand: operand,
    }
    fields.setdefault("outputs", (NodeOutput(f"%{key}"),))
    return Node(key, title, detail, inputs=tuple(forms[type(x)](x) for x in inputs), **fields)


def batch_norm_step(base=0):
    conv, norm, add, root, scale, mul, mean, sub, total, relu = range(base + 32, base + 42)
    new = {"mark": Mark.ADDED}
    old_input = NodeInput("%y", Feed.WIRE, norm, mark=Mark.REMOVED)
    new_input = NodeInput("%z", Feed.WIRE, total, mark=Mark.ADDED)
    nodes = [
        op(conv, "Conv2D", BIG, NodeInput("%31", Feed.STUB, base + 31), "%w"),
        op(norm, "FusedBatchNormV3", "", conv, "%scale", "%off", "%mu", "%var", mark=Mark.REMOVED),
        op(add, "Add", "64", "%var", "%eps", **new),
        op(root, "Rsqrt", "64", add, **new),
        op(scale, "Mul", "64", "%scale", root, **new),
        op(mul, "Mul", BIG, conv, scale, **new),
        op(mean, "Mul", "64", "%mu", scale, **new),
        op(sub, "Sub", "64", "%off", mean, **new),
        op(total, "Add", BIG, mul, sub, **new),
        op(relu, "Relu", BIG, old_input, new_input, outputs=(NodeOutput("%41", (base + 50,)),)),
    ]
    return Scene(tuple(nodes))


def residual_chain(blocks, decomposed=0, focus=None):
    """Residual blocks whose first `decomposed` norms are split up; step `focus` shows marks."""
    nodes = [op(0, "Pad", BIG, "%arg0")]
    last = 0
    for block in range(blocks):
        key = 10 * block + 1
        nodes.append(op(key, "Conv2D", BIG, last, "%w"))
        feeds = []
        if block >= decomposed or block == focus:
            mark = Mark.REMOVED if block == focus else Mark.NONE
            nodes.append(op(key + 1, "FusedBatchNormV3", BIG, key, "%s", "%o", mark=mark))
            feeds.append(NodeInput("%y", Feed.WIRE, key + 1, mark=mark))
        if block < decomposed:
            mark = Mark.ADDED if block == focus else Mark.NONE
            nodes.append(op(key + 2, "Rsqrt", "64", "%var", mark=mark))
            nodes.append(op(key + 3, "Mul", BIG, key, key + 2, mark=mark))
            nodes.append(op(key + 4, "Sub", "64", "%o", key + 2, mark=mark))
            nodes.append(op(key + 5, "Add", BIG, key + 3, key + 4, mark=mark))
            feeds.append(NodeInput("%z", Feed.WIRE, key + 5, mark=mark))
        nodes.append(op(key + 6, "Relu", BIG, *feeds))
        nodes.append(op(key + 7, "AddV2", BIG, last, key + 6))
        last = key + 7
    return Scene(tuple(nodes))


def random_scene(seed, count=None, base=100):
    """Has groups, repeated operands, several results, marks, control edges and back edges."""
    rng = random.Random(seed)
    count = count or rng.randint(1, 45)
    results = [rng.choice((1, 1, 1, 1, 2, 3)) for _ in range(count)]
    marks = [Mark.NONE] * 8 + list(Mark)
    locality = rng.choice((0.15, 0.4, 0.8))
    nodes, groups, stack = [], [], [None]
    for index in range(count):
        while len(stack) > 1 and rng.random() < 0.2:
            stack.pop()
        while seed % 2 and len(stack) < 4 and rng.random() < 0.1:
            groups.append(
                Group(len(groups), rng.choice(("body", "then of %12", "区域")), stack[-1])
            )
            stack.append(groups[-1].key)
        inputs = []
        for _ in range(rng.choice((0, 1, 1, 1, 2, 2, 2, 3, 5))):
            source = index - 1 - int(rng.expovariate(locality))
            source = rng.randrange(count) if rng.random() < 0.03 else source
            if source < 0 or rng.random() < 0.15:
                feed = rng.choice((Feed.FOLDED, Feed.STUB))
                inputs.append(NodeInput("%w", feed, base - 1 if feed is Feed.STUB else None))
            else:
                mark = rng.choice([Mark.NONE] * 10 + [Mark.ADDED, Mark.REMOVED])
                output, control = rng.randrange(results[source]), rng.random() < 0.08
                inputs.append(
                    NodeInput(f"%{source}", Feed.WIRE, base + source, output, mark, control)
                )
        elsewhere = (base + count,) if rng.random() < 0.1 else ()
        node = Node(
            base + index,
            rng.choice(("Add", "Mul", "Conv2D", "BatchMatMulV2", "卷积", "e\u0301x")),
            rng.choice(("", "64", BIG)),
            ("axis = 1",) * rng.choice((0, 0, 0, 0, 0, 1, 2)),
            tuple(inputs),
            tuple(NodeOutput(f"%{index}", elsewhere) for _ in range(results[index])),
            rng.choice(marks),
            rng.choice([NodeKind.OP] * 20 + list(NodeKind)),
            stack[-1],
            rng.random() if seed % 5 == 0 else None,
        )
        nodes.append(node)
    return Scene(tuple(nodes), tuple(groups))


ODD_NAMES = {name: name for name in ('"><script>x()</script>', "[bold]", r"\N\l", "a\\", "<b>")}
ODD_NAMES |= {name: name for name in ("&lt;", r"\"", "$title", "</template>")}
ODD_NAMES |= {"\x1b[31m\x00": r"\x1b[31m\x00", "\uffff\udc80": r"\uffff\udc80"}
"""Names, and how each must read."""


def odd_picture(name):
    """Has `name` as seven pieces of visible text, as a tooltip and in the diff."""
    node = op(1, name, "", name, lines=(name,), tooltip=name, group=1)
    padded = op(2, "W" * 40, "", 1, group=1)
    return Picture((Scene((node, padded), (Group(1, name),)),), name, name, (name,), diff=(name,))
