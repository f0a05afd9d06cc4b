"""Random functions with nested regions, and copies in which ops have moved or changed."""

import copy
from dataclasses import dataclass, field

# The text of each kind of op, and the number of values that each of its regions defines.
KINDS = {
    "add": ("{r} = arith.addi {a}, {b} : index", ()),
    "mul": ("{r} = arith.muli {a}, {b} : index", ()),
    "one": ("{r} = arith.constant 1 : index", ()),
    "two": ("{r} = arith.constant 2 : index", ()),
    "load": ("{r} = memref.load %m[{a}] : memref<9xindex>", ()),
    "store": ("memref.store {a}, %m[{b}] : memref<9xindex>", ()),
    "for": ("scf.for {i} = {a} to {b} step %n {{\n{0}}}", (1,)),
    "sum": (
        "{r} = scf.for {i} = %n to {b} step %n iter_args({j} = {a}) -> (index) {{\n"
        "{0}scf.yield {y} : index\n}}",
        (2,),
    ),
    "if": (
        "{r} = scf.if %c -> (index) {{\n{0}scf.yield {y} : index\n"
        "}} else {{\n{1}scf.yield {z} : index\n}}",
        (0, 0),
    ),
    "text": ("t.loop {i} = {a} {{\n{0}t.end {y}\n}}", (1,)),
    "blocks": (
        "{r} = scf.execute_region -> index {{\ncf.br ^next({a} : index)\n^next({i}: index):\n"
        "{0}scf.yield {y} : index\n}}",
        (1,),
    ),
}


@dataclass
class Node:
    """`takes` names values by their node's key. One that is out of sight stands for another."""

    key: int
    kind: str
    takes: list
    regions: list = field(default_factory=list)


def _blocks(block):
    yield block
    for node in block:
        for region in node.regions:
            yield from _blocks(region)


def _some_value(rng, body):
    keys = [node.key for block in _blocks(body) for node in block]
    return rng.choice([0, *keys[-6:]]), rng.choice("rrij")


def _insert(rng, body, node):
    block = rng.choice(list(_blocks(body)))
    block.insert(rng.randint(0, len(block)), node)


def grown(rng, body, count):
    for _ in range(count):
        kind = rng.choice(list(KINDS))
        takes = [_some_value(rng, body) for _ in range(4)]
        _insert(rng, body, Node(rng.getrandbits(30), kind, takes, [[] for _ in KINDS[kind][1]]))
    return body


def changed(rng, body, count):
    body = copy.deepcopy(body)
    for _ in range(count):
        block = rng.choice([block for block in _blocks(body) if block] or [grown(rng, body, 1)])
        index = rng.randrange(len(block))
        node, edit = block[index], rng.randrange(9)
        inner = [(r, i) for r in node.regions for i, other in enumerate(r) if other.regions]
        if edit == 0:
            block[index : index + 1] = node.regions[0] if node.regions else []
        elif edit == 1:
            grown(rng, body, 1)
        elif edit == 2:
            node.takes[rng.randrange(4)] = _some_value(rng, body)
        elif edit == 3:
            _insert(rng, body, copy.deepcopy(node))
        elif edit == 4:
            block.insert(rng.randrange(len(block)), block.pop(index))
        elif edit < 7 and inner:
            # The inner op and the outer one change places.
            region, at = rng.choice(inner)
            block[index] = region.pop(at)
            block[index].regions[0].append(node)
        else:
            _insert(rng, body, block.pop(index))
    return body


def text_of(body, first_name=0):
    """Names are counted within each region, as MLIR does, so regions side by side share them."""

    def write(block, seen, count):
        text, seen = "", dict(seen)
        for node in block:
            form, regions = KINDS[node.kind]
            names = {"r": f"%v{count}", "i": f"%v{count + 1}", "j": f"%v{count + 2}"}
            names["a"], names["b"] = (pick(seen, wanted) for wanted in node.takes[:2])
            bodies = []
            for region, size, slot, wanted in zip(
                node.regions, regions, "yz", node.takes[2:], strict=False
            ):
                own = {(node.key, name): names[name] for name in "ij"[:size]}
                inner, inside = write(region, seen | own, count + 1 + size)
                bodies.append(inner)
                names[slot] = pick(inside, wanted)
            text += form.format(*bodies, **names) + "\n"
            if form.startswith("{r}"):
                seen[node.key, "r"] = names["r"]
                count += 1
        return text, seen

    def pick(seen, wanted):
        near = list(seen.values())[-3:]
        return seen.get(wanted) or near[wanted[0] % len(near)]

    text, seen = write(body, {(0, "r"): "%n"}, first_name)
    head = "func.func @main(%n: index, %c: i1, %m: memref<9xindex>) -> index {"
    return f"{head}\n{text}return {list(seen.values())[-1]} : index\n}}\n"
