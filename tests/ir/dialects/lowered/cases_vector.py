"""Each vector op, at drawn shapes and attributes."""

from tests.ir.dialects.lowered.cases_linalg import affine
from tests.ir.dialects.lowered.drawing import Value, case, cases, listed, shaped

KINDS = (
    *("add", "mul", "minsi", "minui", "maxsi", "maxui", "and", "or", "xor"),
    *("minnumf", "maxnumf", "minimumf", "maximumf"),
)


def vector(shape, element="f32"):
    return shaped("vector", shape, element)


def mask(p, shape):
    type_ = vector(shape, "i1")
    return p.op(f"vector.create_mask {listed(p.index(p.size(0)) for _ in shape)} : {type_}", type_)


def maybe_masked(p, shape, text, type_):
    if p.size(0, 1):
        chosen = mask(p, shape)
        text = f"vector.mask {chosen} {{ {text} }} : {chosen.type} -> {type_}"
    p.result(text, type_)


@case
def vector_layouts(p):
    a, b, c = p.shape(3)
    x, order = p.vector([a, 1, c]), p.order(3)
    full, turned = vector([a, b, c]), vector([[a, b, c][axis] for axis in order])
    y = p.op(f"vector.broadcast {x.typed} to {full}", full)
    y = p.op(f"arith.subf {y}, {p.vector([a, b, c]).typed}", full)
    z = p.op(f"vector.transpose {y}, {order} : {full} to {turned}", turned)
    p.result(f"vector.shape_cast {z.typed} to {vector([a * b * c])}", vector([a * b * c]))
    row = p.op(
        f"vector.extract {y}[{p.size(0, a - 1)}, {b - 1}] : {vector([c])} from {full}", vector([c])
    )
    p.result(f"vector.insert {row}, {y}[0, 0] : {row.type} into {full}", full)
    p.result(f"vector.extract {row}[{p.index(c - 1)}] : f32 from {row.type}", "f32")
    p.result(f"vector.fma {row}, {row}, {p.vector([c]).typed}", row.type)


@case
def vector_slices(p):
    sizes, offsets = p.shape(2), [p.size(0, 2), p.size(0, 2)]
    x, y, type_ = p.vector([6, 6]), p.vector([2, 6, 6]), vector(sizes)
    how = f"{{offsets = {offsets}, sizes = {sizes}, strides = [1, 1]}}"
    part = p.op(f"vector.extract_strided_slice {x} {how} : {x.type} to {type_}", type_)
    how = f"{{offsets = {[1, *offsets[::-1]]}, strides = [1, 1]}}"
    p.result(f"vector.insert_strided_slice {part}, {y} {how} : {type_} into {y.type}", y.type)


@case
def vector_elements(p):
    n = p.size()
    x, y, twice, picks = p.vector([n]), p.vector([n]), vector([2 * n]), p.order(2 * n)[:n]
    p.result(f"vector.shuffle {x}, {y} {picks} : {x.type}, {y.type}", x.type)
    both = p.op(f"vector.interleave {x}, {y} : {x.type} -> {twice}", twice)
    p.op(f"%halves:2 = vector.deinterleave {both.typed} -> {x.type}")
    p.op(f"%items:{n} = vector.to_elements {x.typed}")
    p.give(both, Value("%halves#1", x.type), mask(p, p.shape(2)))
    p.result(f"vector.from_elements {listed(f'%items#{k}' for k in p.order(n))} : {x.type}", x.type)
    p.result(f"vector.bitcast {x.typed} to {vector([2 * n], 'i16')}", vector([2 * n], "i16"))
    p.result(f"vector.constant_mask {p.shape(2)} : vector<4x4xi1>", "vector<4x4xi1>")
    steps = p.op(f"vector.step : {vector([n], 'index')}", vector([n], "index"))
    p.result(f"arith.index_cast {steps.typed} to {vector([n], 'i32')}", vector([n], "i32"))


@cases(KINDS)
def vector_reductions(p, name):
    element = "f32" if name.endswith("f") else "i32"
    shape, axes = p.shape(3), sorted(p.order(3)[: p.size(1, 2)])
    x, row = p.vector(shape, element), p.vector(shape[:1], element)
    first = p.vector([dim for n, dim in enumerate(shape) if n not in axes], element)
    text = f"vector.multi_reduction <{name}>, {x}, {first} {axes} : {x.type} to {first.type}"
    p.result(text, first.type)
    text = f"vector.reduction <{name}>, {row}, {p.scalar(element)} : {row.type} into {element}"
    maybe_masked(p, shape[:1], text, element)
    p.result(f"vector.reduction <{name}>, {row.typed} into {element}", element)


@cases(["true", "false"])
def vector_scan(p, name):
    shape, axis = p.shape(2), p.size(0, 1)
    x, first = p.vector(shape), p.vector([shape[1 - axis]])
    how = f"{{inclusive = {name}, reduction_dim = {axis} : i64}}"
    p.op(f"%scan:2 = vector.scan <add>, {x}, {first} {how} : {x.type}, {first.type}")
    p.give(Value("%scan#0", x.type), Value("%scan#1", first.type))


@case
def vector_products(p):
    sizes = dict(zip("mnk", p.shape(3), strict=True))
    axes = [p.choice(["mk", "km"]), p.choice(["kn", "nk"]), p.choice(["mn", "nm"])]
    a, b, c = (p.vector([sizes[letter] for letter in each]) for each in axes)
    maps = listed(affine("mnk", each) for each in axes)
    how = f'{{indexing_maps = [{maps}], iterator_types = ["parallel", "parallel", "reduction"]}}'
    p.result(f"vector.contract {how} {a}, {b}, {c} : {a.type}, {b.type} into {c.type}", c.type)
    x, y = (p.vector([sizes[letter]]) for letter in axes[2])
    p.result(f"vector.outerproduct {x}, {y}, {c} : {x.type}, {y.type}", c.type)


@cases(["tensor", "buffer"])
def transfers(p, name):
    source, target = (getattr(p, name)([4, 4, 4]) for _ in "ab")
    shape, axes = p.shape(2), p.order(3)[:2]
    at, type_ = listed(p.index(p.size(0, 3)) for _ in range(3)), vector(shape)
    how = f"{{permutation_map = {affine('ijk', ['ijk'[axis] for axis in axes])}}}"
    in_order = [size for _, size in sorted(zip(axes, shape, strict=True))]
    masks = [f", {mask(p, in_order)}" if 0 not in axes else "" for _ in "ab"]
    read = f"vector.transfer_read {source}[{at}], {p.scalar()}{masks[0]} {how}"
    x = p.op(f"{read} : {source.type}, {type_}", type_)
    write = f"vector.transfer_write {x}, {target}[{at}]{masks[1]} {how} : {type_}, {target.type}"
    written = p.op(write, target.type if name == "tensor" else None)
    p.give(x, written if name == "tensor" else target)
    how = f"{{in_bounds = [true, false], permutation_map = {affine('ijk', [0, 'j'])}}}"
    p.result(
        f"vector.transfer_read {source}[{at}], {p.scalar()} {how} : {source.type}, {type_}", type_
    )


@case
def masked_transfer(p):
    x, shape = p.tensor([4, 4]), p.shape(2)
    zero, type_ = p.constant(0), vector(shape)
    read = f"vector.transfer_read {x}[{zero}, {zero}], {p.scalar()} : {x.type}, {type_}"
    maybe_masked(p, shape, read, type_)


@cases(["vector.{}", "affine.vector_{}"])
def loads(p, name):
    x, type_ = p.buffer([3, 8]), vector([p.size()])
    here, there = (f"{x}[{p.constant(p.size(0, 2))}, {p.constant(p.size(0))}]" for _ in "ab")
    row = p.op(f"{name.format('load')} {here} : {x.type}, {type_}", type_)
    p.op(f"{name.format('store')} {row}, {there} : {x.type}, {type_}")
    p.give(x)


@cases(["maskedload maskedstore", "expandload compressstore", "gather scatter"])
def masked_loads(p, name):
    n, (load, store) = p.size(), name.split()
    x, chosen, others = p.buffer([9]), p.vector([n], "i1"), p.vector([n])
    here, there, types = (
        f"[{p.index(p.size(0))}]",
        f"[{p.index(p.size(0))}]",
        [chosen.type, others.type],
    )
    if load == "gather":
        offsets = p.op(
            f"arith.constant dense<{p.order(n)}> : {vector([n], 'i32')}", vector([n], "i32")
        )
        here, there, types = f"{here} [{offsets}]", f"{there} [{offsets}]", [offsets.type, *types]
    text = f"vector.{load} {x}{here}, {chosen}, {others} : {x.type}, {listed(types)}"
    row = p.op(f"{text} into {others.type}", others.type)
    p.op(f"vector.{store} {x}{there}, {chosen}, {row} : {x.type}, {listed(types)}")
    p.give(row, x)


@case
def buffer_of_vectors(p):
    shape = p.shape(2)
    whole, row = vector(shape), vector(shape[1:])
    cell, rows = f"memref<{whole}>", f"memref<{shape[0]}x{row}>"
    x = p.op(f"memref.alloca() : {cell}", cell)
    p.op(f"memref.store {p.vector(shape)}, {x}[] : {cell}")
    view = p.op(f"vector.type_cast {x} : {cell} to {rows}", rows)
    here, there = (f"{view}[{p.index(p.size(0, shape[0] - 1))}] : {rows}" for _ in "ab")
    p.op(f"memref.store {p.op(f'memref.load {here}', row)}, {there}")
    p.result(f"memref.load {x}[] : {cell}", whole)
