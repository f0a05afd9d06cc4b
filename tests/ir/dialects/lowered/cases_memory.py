"""Each op of tensor, memref, bufferization, affine and scf, at drawn shapes and attributes."""

import math

from tests.ir.dialects.lowered.drawing import Value, case, cases, listed, shaped


def strided(shape):
    return shaped("memref", shape, f"f32, strided<[{listed('?' * len(shape))}], offset: ?>")


def opaque(p, buffer, shape):
    return p.op(f"memref.cast {buffer.typed} to {strided(shape)}", strided(shape))


def copied(p, view, shape):
    copy = p.buffer(shape)
    p.op(f"memref.copy {view}, {copy} : {view.type} to {copy.type}")
    return copy


def window(p):
    """A shape, the sizes of a slice of it, and the slice as it is written."""
    sizes = p.shape()
    offsets, steps = ([p.size(low, 2) for _ in sizes] for low in (0, 1))
    shape = [o + n * s for o, n, s in zip(offsets, sizes, steps, strict=True)]
    return shape, sizes, f"[{listed(map(p.index, offsets))}] {sizes} {steps}"


@case
def tensor_slices(p):
    shape, sizes, where = window(p)
    x, y, type_ = p.tensor(shape), p.tensor(shape), shaped("tensor", [n for n in sizes if n > 1])
    part = p.op(f"tensor.extract_slice {x}{where} : {x.type} to {type_}", type_)
    p.result(f"tensor.insert_slice {part} into {y}{where} : {type_} into {y.type}", y.type)


@case
def tensor_elements(p):
    shape = p.shape()
    x, at = p.tensor(shape, dynamic=True), listed(p.index(p.size(0, dim - 1)) for dim in shape)
    p.result(f"tensor.extract {x}[{at}] : {x.type}", "f32")
    p.result(f"tensor.insert {p.scalar()} into {x}[{at}] : {x.type}", x.type)
    p.result(f"tensor.dim {x}, {p.constant(0)} : {x.type}", "index")
    p.result(f"tensor.rank {x.typed}", "index")
    vague = shaped("tensor", "?" * len(shape))
    p.result(f"tensor.cast {x.typed} to {vague}", vague)
    p.result(f"tensor.splat {p.scalar()}[{p.index(p.size())}] : tensor<2x?xf32>", "tensor<2x?xf32>")


@case
def tensor_reshapes(p):
    a, b, c = p.shape(3)
    x, flat, split = p.tensor([a, b, c]), shaped("tensor", [a * b, c]), shaped("tensor", [b, a, c])
    y = p.op(f"tensor.collapse_shape {x} [[0, 1], [2]] : {x.type} into {flat}", flat)
    p.result(
        f"tensor.expand_shape {y} [[0, 1], [2]] output_shape {[b, a, c]} : {flat} into {split}",
        split,
    )
    sizes, other = p.given([c, a * b], "tensor<2xindex>"), shaped("tensor", [c, a * b])
    p.result(f"tensor.reshape {x}({sizes}) : ({x.type}, {sizes.type}) -> {other}", other)
    wide = shaped("tensor", [a, 2 * b, c])
    p.result(f"tensor.concat dim(1) {x}, {x} : ({x.type}, {x.type}) -> {wide}", wide)


@cases(["pad", "generate"])
def tensor_regions(p, name):
    (m, n), low, high = p.shape(2), [p.size(0, 2), p.size(0, 2)], p.size(0, 2)
    body = "{ ^bb0(%i: index, %j: index): %k = arith.subi %i, %j : index tensor.yield %k : index }"
    type_ = shaped("tensor", ["?", n + low[1] + 1], "index")
    if name == "generate":
        return p.result(f"tensor.generate {p.index(m)} {body} : {type_}", type_)
    x = p.tensor([m, n], "index")
    p.result(
        f"tensor.pad {x} low{low} high[{p.index(high)}, 1] {body} : {x.type} to {type_}", type_
    )


@case
def subview(p):
    shape, sizes, where = window(p)
    whole = p.buffer(shape)
    x = opaque(p, whole, shape)
    view = p.op(f"memref.subview {x}{where} : {x.type} to {strided(sizes)}", strided(sizes))
    old = copied(p, view, sizes)
    p.op(f"linalg.fill ins({p.scalar().typed}) outs({view.typed})")
    rank = len(shape)
    types = listed(["memref<f32>", *["index"] * (1 + 2 * rank)])
    p.op(f"%m:{2 + 2 * rank} = memref.extract_strided_metadata {view.typed} -> {types}")
    p.give(whole, old, *(Value(f"%m#{n + 1}", "index") for n in range(1 + 2 * rank)))


@case
def reinterpret_cast(p):
    x, sizes = p.buffer([40]), p.shape(2)
    offset, steps = p.index(p.size()), listed(p.index(p.size(0)) for _ in sizes)
    how = f"offset: [{offset}], sizes: {sizes}, strides: [{steps}]"
    view = p.op(
        f"memref.reinterpret_cast {x} to {how} : {x.type} to {strided(sizes)}", strided(sizes)
    )
    p.give(copied(p, view, sizes))


@case
def buffer_reshapes(p):
    a, b, c = p.shape(3)
    x, flat, split = p.buffer([a, b, c]), shaped("memref", [a * b, c]), shaped("memref", [b, a, c])
    y = p.op(f"memref.collapse_shape {x} [[0, 1], [2]] : {x.type} into {flat}", flat)
    z = p.op(
        f"memref.expand_shape {y} [[0, 1], [2]] output_shape {[b, a, c]} : {flat} into {split}",
        split,
    )
    z, turned = opaque(p, z, [b, a, c]), strided([c, b, a])
    view = p.op(f"memref.transpose {z} (i, j, k) -> (k, i, j) : {z.type} to {turned}", turned)
    sizes, type_ = (
        p.op("memref.alloca() : memref<1xindex>", "memref<1xindex>"),
        shaped("memref", [a * b * c]),
    )
    p.op(f"memref.store {p.index(a * b * c)}, {sizes}[{p.constant(0)}] : {sizes.type}")
    row = p.op(f"memref.reshape {x}({sizes}) : ({x.type}, {sizes.type}) -> {type_}", type_)
    p.give(copied(p, view, [c, b, a]), row)
    p.result(f"memref.dim {view}, {p.index(p.size(0, 2))} : {turned}", "index")
    p.result(f"memref.rank {view.typed}", "index")


@case
def view_of_bytes(p):
    x, n = p.buffer([32], "i8"), p.size()
    type_ = shaped("memref", [n], "i32")
    view = p.op(f"memref.view {x}[{p.index(4 * p.size(0))}][] : {x.type} to {type_}", type_)
    p.result(f"memref.load {view}[{p.constant(n - 1)}] : {type_}", "i32")
    p.op(f"memref.store {p.scalar('i32')}, {view}[{p.constant(0)}] : {type_}")
    p.give(x)


@case
def lifetimes(p):
    n = p.size()
    x, type_ = p.buffer([n]), shaped("memref", [n + 2])
    x = p.op(f"memref.assume_alignment {x}, 4 : {x.type}", x.type)
    p.op(f"memref.prefetch {x}[{p.constant(0)}], read, locality<1>, data : {x.type}")
    p.op(f"affine.prefetch {x}[0], read, locality<1>, data : {x.type}")
    twin = p.op(f"bufferization.clone {x.typed} to {x.type}", x.type)
    longer = p.op(f"memref.realloc {twin.typed} to {type_}", type_)
    p.result(f"memref.load {longer}[{p.constant(n - 1)}] : {type_}", "f32")
    p.op(f"memref.dealloc {longer.typed}")
    other = p.op(f"memref.distinct_objects {p.buffer([n]).typed}", x.type)
    chosen = p.op(f"arith.select {p.scalar('i1')}, {x}, {other} : {x.type}", x.type)
    ends = [
        p.op(f"memref.extract_aligned_pointer_as_index {v.typed} -> index", "index")
        for v in (x, chosen)
    ]
    p.result(f"arith.cmpi eq, {listed(ends)} : index", "i1")
    owns = p.scalar("i1")
    p.result(f"bufferization.dealloc ({x.typed}) if ({owns}) retain ({chosen.typed})", "i1")


@case
def between_tensors_and_buffers(p):
    x = p.tensor(p.shape(1))
    y = p.op(f"bufferization.alloc_tensor() copy({x}) : {x.type}", x.type)
    type_ = x.type.replace("tensor", "memref")
    buffer = p.op(f"bufferization.to_buffer {y} read_only : {x.type} to {type_}", type_)
    p.result(f"memref.load {buffer}[{p.constant(0)}] : {type_}", "f32")
    empty = p.op(f"tensor.empty() : {x.type}", x.type)
    p.result(
        f"bufferization.materialize_in_destination {x} in {empty}"
        f" : ({x.type}, {x.type}) -> {x.type}",
        x.type,
    )


@case
def globals_(p):
    p.beside.append(f'memref.global "private" @table : memref<3xi32> = dense<{p.shape(3)}>')
    first, second = (
        p.op("memref.get_global @table : memref<3xi32>", "memref<3xi32>") for _ in "ab"
    )
    p.op(f"memref.store {p.scalar('i32')}, {first}[{p.index(p.size(0, 2))}] : {first.type}")
    p.give(second)


KINDS = (
    *("addf", "addi", "andi", "assign", "maximumf", "maxs", "maxu"),
    *("minimumf", "mins", "minu", "ori"),
)


@cases(KINDS)
def atomic(p, name):
    element = "f32" if name.endswith("f") else "i32"
    x, at = p.buffer([3], element), p.index(p.size(0, 2))
    p.result(
        f"memref.atomic_rmw {name} {p.scalar(element)}, {x}[{at}]"
        f" : ({element}, {x.type}) -> {element}",
        element,
    )
    p.give(x)


@case
def regions_on_buffers(p):
    x, at = p.buffer([3], "i32"), p.index(p.size(0, 2))
    body = "^bb0(%old: i32): %new = arith.muli %old, %old : i32 memref.atomic_yield %new : i32"
    p.op(f"memref.generic_atomic_rmw {x}[{at}] : {x.type} {{ {body} }}", "i32")
    load = f"%e = memref.load {x}[{at}] : {x.type} memref.alloca_scope.return %e : i32"
    p.result(f"memref.alloca_scope -> i32 {{ {load} }}", "i32")


@cases(["apply", "min", "max"])
def affine(p, name):
    a, b, c = p.shape(3)
    results = [f"(i - {a * 3}) floordiv {b} + (s * {c}) mod 5 - (i - s) ceildiv {a}", "s - i", c]
    stated = f"affine_map<(i)[s] -> ({listed(results[: 1 if name == 'apply' else 3])})>"
    p.result(f"affine.{name} {stated}({p.scalar('index')})[{p.scalar('index')}]", "index")


@cases(["bounded", "open"])
def digits(p, name):
    basis = p.shape(3)
    stated = listed([basis[0], p.index(basis[1]), basis[2]][name == "open" :])
    number = p.index(p.size(0, math.prod(basis) - 1))
    p.op(f"%d:3 = affine.delinearize_index {number} into ({stated}) : index, index, index")
    p.give(*(Value(f"%d#{n}", "index") for n in range(3)))
    p.result(f"affine.linearize_index [%d#2, %d#0, %d#1] by ({stated}) : index", "index")


@case
def affine_loops(p):
    x, y, n = p.buffer([9, 9]), p.buffer([9, 9]), p.index(p.size(0, 8))
    p.result(
        f"""affine.for %i = max affine_map<()[s] -> (s - 4, 1)>()[{n}] to 8 step {p.size()}
        iter_args(%sum = {p.scalar()}) -> f32 {{
      affine.for %j = 0 to min affine_map<(i)[s] -> (i + 1, s)>(%i)[{n}] {{
        affine.if affine_set<(i, j) : (i - j - 1 >= 0, j mod {p.size()} == 0)>(%i, %j) {{
          %e = affine.load {x}[%j, %i - 1] : {x.type}
          affine.store %e, {y}[%i, %j + 1] : {y.type}
        }}
      }}
      %e = affine.load {y}[%i, 1] : {y.type}
      %next = arith.addf %sum, %e : f32
      affine.yield %next : f32
    }}""",
        "f32",
    )
    p.give(y)


@cases(["addf", "addi", "andi", "maximumf", "minimumf", "mulf", "muli", "ori"])
def affine_parallel(p, name):
    element = "f32" if name.endswith("f") else "i32"
    x, n = p.buffer([4, 4], element), p.index(p.size())
    p.result(
        f"""affine.parallel (%i, %j) = (0, {p.size(0, 2)}) to (min(symbol({n}), 3), 4)
        step (1, {p.size()}) reduce ("{name}") -> {element} {{
      %e = affine.load {x}[%i, %j] : {x.type}
      affine.yield %e : {element}
    }}""",
        element,
    )


@case
def parallel(p):
    x, low, step, high = (
        p.buffer([4, 4], "i32"),
        *(p.index(p.size(*r)) for r in ((0, 1), (1, 2), (2, 4))),
    )
    p.result(
        f"""scf.parallel (%i, %j) = ({low}, {low}) to ({high}, {high}) step ({step}, {step})
        init({p.scalar("i32")}) -> i32 {{
      %e = memref.load {x}[%i, %j] : {x.type}
      scf.reduce(%e : i32) {{
      ^bb0(%a: i32, %b: i32):
        %c = arith.muli %a, %b : i32
        scf.reduce.return %c : i32
      }}
    }}""",
        "i32",
    )


@case
def forall(p):
    m, n = p.shape(2)
    x, out, row = p.tensor([m, n]), p.tensor([n, m]), shaped("tensor", [n])
    p.result(
        f"""scf.forall (%i) = (0) to ({p.index(m)}) step ({p.size(1, 2)})
        shared_outs(%o = {out}) -> {out.type} {{
      %row = tensor.extract_slice {x}[%i, 0] [1, {n}] [1, 1] : {x.type} to {row}
      scf.forall.in_parallel {{
        tensor.parallel_insert_slice %row into %o[0, %i] [{n}, 1] [1, 1] : {row} into {out.type}
      }}
    }}""",
        out.type,
    )


@cases(range(12))
def loop_nest(p, name):
    """Accesses at drawn places, so that some turns depend on others and some do not."""
    buffers, lines, last = [p.buffer([24]) for _ in range(3)], [], p.scalar()

    def access(counters):
        nonlocal last
        for _ in range(p.size(0, 2)):
            name, buffer = f"%e{len(lines)}", p.choice(buffers)
            terms = (f"{each} * {p.choice([0, 0, 1, 4])}" for each in counters)
            place = f"{buffer}[{' + '.join(terms)} + {p.size(0, 1)}] : {buffer.type}"
            if p.size(0, 1):
                lines.append(
                    f"{name} = affine.load {place}\n{name}s = arith.subf {name}, {last} : f32"
                )
                last = f"{name}s"
            if p.size(0, 1):
                lines.append(f"affine.store {last}, {place}")

    lines.append(f"affine.for %i = 0 to {p.size(2, 3)} {{")
    access(["%i"])
    outer = last
    lines.append(f"affine.for %j = 0 to {p.size(2, 3)} {{")
    access(["%i", "%j"])
    access(["%i", "%j"])
    lines.append("}")
    last = outer
    access(["%i"])
    p.op("\n".join([*lines, "}"]))
    p.give(*buffers)


@cases(range(6))
def loop_over_tiles(p, name):
    """The last tile may be short, tiles may overlap, and each has a buffer of its own."""
    end, step, size = p.size(5, 9), p.size(2, 3), p.size(2, 4)
    x, y = p.buffer([12]), p.buffer([12])
    zero, one, view = p.constant(0), p.constant(1), "memref<?xf32, strided<[1], offset: ?>>"
    p.op(
        f"""scf.for %i = {zero} to {p.constant(end)} step {p.constant(step)}
        iter_args(%out = {y}) -> {y.type} {{
      %n = affine.min affine_map<(i) -> ({end} - i, {size})>(%i)
      %from = memref.subview {p.choice([x, x, "%out"])}[%i] [%n] [1] : {x.type} to {view}
      %own = memref.alloc(%n) : memref<?xf32>
      memref.copy %from, %own : {view} to memref<?xf32>
      scf.for %j = {p.choice([zero, one])} to %n step {one} {{
        %a = memref.load %own[%j] : memref<?xf32>
        %b = memref.load %own[{p.choice([zero, "%j"])}] : memref<?xf32>
        %c = arith.addf %a, %b : f32
        memref.store %c, %own[%j] : memref<?xf32>
      }}
      %at = affine.apply affine_map<(i) -> (i + {p.size(0, 1)})>(%i)
      %to = memref.subview %out[%at] [%n] [1] : {y.type} to {view}
      memref.copy %own, %to : memref<?xf32> to {view}
      memref.dealloc %own : memref<?xf32>
      scf.yield {p.choice(["%out", "%out", x])} : {y.type}
    }}""",
        y.type,
    )
    p.give(x, y)


@case
def control(p):
    n, one = p.index(p.size(0)), p.constant(1)
    p.result(
        f"""scf.while (%k = {one}) : (index) -> index {{
      %more = arith.cmpi sle, %k, {n} : index
      scf.condition(%more) %k : index
    }} do {{
    ^bb0(%k: index):
      %next = arith.addi %k, %k : index
      scf.yield %next : index
    }}""",
        "index",
    )
    p.result(
        f"""scf.for %i = {one} to {p.index(p.size(0, 9))} step {p.index(p.size())}
        iter_args(%sum = {n}) -> index {{
      %next = arith.addi %sum, %i : index
      scf.yield %next : index
    }}""",
        "index",
    )
    first, second = (f"{{ scf.yield {p.scalar().typed} }}" for _ in "ab")
    p.result(f"scf.index_switch {n} -> f32 case {p.size(0, 2)} {first} default {second}", "f32")
    p.result(f"scf.execute_region -> f32 {first}", "f32")
