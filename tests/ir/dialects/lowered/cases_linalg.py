"""Each linalg op, at drawn shapes and attributes. The shapes owe nothing to irstep's own maps."""

import re

from irstep.ir.dialects.structured.maps import STRUCTURED
from tests.ir.dialects.lowered.drawing import Value, case, cases, listed

NAMES = sorted(name.removeprefix("linalg.") for name in STRUCTURED)
PRODUCTS = {
    "dot": "k k .",
    "matvec": "mk k m",
    "vecmat": "k kn n",
    "matmul": "mk kn mn",
    "quantized_matmul": "mk kn mn",
    "mmt4d": "abcd ebfd aecf",
    "batch_matvec": "bmk bk bm",
    "batch_vecmat": "bk bkn bn",
    "batch_matmul": "bmk bkn bmn",
    "quantized_batch_matmul": "bmk bkn bmn",
    "batch_mmt4d": "zabcd zebfd zaecf",
    "batch_reduce_matmul": "bmk bkn mn",
}
UNARY = ("abs", "ceil", "copy", "erf", "exp", "floor", "negf", "round", "square", "tanh")
POSITIVE = ("log", "reciprocal", "rsqrt", "sqrt")
BINARY = ("add", "sub", "mul", "div", "div_unsigned", "max", "min", "powf")


def operands(ins, out):
    return f"ins({listed(ins)} : {listed(v.type for v in ins)}) outs({out.typed})"


def named(p, name, ins, out, attributes=""):
    p.result(f"linalg.{name} {attributes} {operands(ins, out)} -> {out.type}", out.type)


def affine(loops, results):
    return f"affine_map<({listed(loops)}) -> ({listed(results)})>"


def factors(p, quantized, shapes):
    narrow, wide = (
        ("i8", "i32") if quantized else p.choice([("f32", "f32"), ("f16", "f32"), ("i8", "i32")])
    )
    ins = [p.tensor(shape, narrow, dynamic=True) for shape in shapes[:2]]
    zero_points = [p.scalar("i32"), p.scalar("i32")] if quantized else []
    return ins + zero_points, p.tensor(shapes[2], wide)


@cases(PRODUCTS)
def product(p, name):
    sizes = {letter: p.size() for letter in PRODUCTS[name]}
    shapes = [[sizes[letter] for letter in each.strip(".")] for each in PRODUCTS[name].split()]
    named(p, name, *factors(p, "quantized" in name, shapes))


@cases(["matmul", "contract"])
def stated_maps(p, name):
    sizes = dict(zip("mnk", p.shape(3), strict=True))
    axes = [p.choice(["mk", "km"]), p.choice(["kn", "nk"]), "mn"]
    maps = f"indexing_maps = [{listed(affine('mnk', each) for each in axes)}]"
    named(p, name, *factors(p, False, [[sizes[x] for x in each] for each in axes]), maps)


@cases([name for name in NAMES if "conv" in name or "pooling" in name])
def window(p, name):
    layouts = re.findall(r"_([ncdhwfgm]{2,})(?![a-z])", name)
    image = layouts[0] if layouts else "dhw"[-int(name[-2]) :]
    spatial = [letter for letter in image if letter in "dhw"]
    sizes = {letter: p.size(1, 3) for letter in "ncdhwfgm"}
    taps, strides, dilations = (
        {x: p.size(1, 3 if layouts or not n else 1) for x in spatial} for n in range(3)
    )
    reach = {x: (sizes[x] - 1) * strides[x] + (taps[x] - 1) * dilations[x] + 1 for x in spatial}
    filter_ = layouts[1] if layouts[1:] else spatial
    output = image.replace("c", "f") if "f" in filter_ else image + "m" * ("m" in filter_)
    axes = ((image, sizes | reach), (filter_, sizes | taps), (output, sizes))
    shapes = [[known[letter] for letter in letters] for letters, known in axes]
    ins, out = factors(p, name.endswith("_q"), shapes)
    if "unsigned" in name:
        ins, out = [p.tensor(shape, "i32") for shape in shapes[:2]], p.tensor(shapes[2], "i32")
    stated = (
        f"{key} = dense<[{listed(values.values())}]> : tensor<{len(spatial)}xi64>"
        for key, values in (("strides", strides), ("dilations", dilations))
    )
    named(p, name, ins, out, f"{{{listed(stated)}}}" if layouts else "")


@cases([*UNARY, *POSITIVE, *BINARY, "select"])
def pointwise(p, name):
    shape, element = p.shape(), "i32" if name == "div_unsigned" else "f32"
    low = 1 if name in (*POSITIVE, "div", "div_unsigned", "powf") else -4
    ins = [p.tensor(shape, element, low) for _ in range(1 if name in UNARY + POSITIVE else 2)]
    named(p, name, [p.tensor(shape, "i1")] * (name == "select") + ins, p.tensor(shape, element))


@cases(["exp", "sub", "max_signed"])
def elementwise(p, name):
    m, n = p.shape(2)
    ins = [p.tensor([n, m]), p.tensor([n])][: 1 if name == "exp" else 2]
    maps = listed(affine("mn", axes) for axes in [*["nm", "n"][: len(ins)], "mn"])
    kind = f"kind=#linalg.elementwise_kind<{name}> indexing_maps = [{maps}]"
    named(p, "elementwise", ins, p.tensor([m, n]), kind)


@case
def fill(p):
    named(p, "fill", [p.scalar()], p.tensor(p.shape(), dynamic=True))


@case
def fill_rng_2d(p):
    named(
        p, "fill_rng_2d", [p.scalar("f64"), p.scalar("f64"), p.scalar("i32")], p.tensor(p.shape(2))
    )


@case
def map_(p):
    shape = p.shape()
    out = p.tensor(shape)
    p.result(
        f"linalg.map {{ arith.subf }} {operands([p.tensor(shape), p.tensor(shape)], out)}", out.type
    )


@cases(["addf", "mulf", "maximumf", "minnumf", "subf", "addi", "maxui", "minsi", "xori"])
def reduce(p, name):
    shape, element = p.shape(3), "f32" if name.endswith("f") else "i16"
    axes = sorted(p.order(3)[: p.size(1, 3)])
    out = p.tensor([dim for n, dim in enumerate(shape) if n not in axes], element)
    given = operands([p.tensor(shape, element)], out)
    p.result(f"linalg.reduce {{ arith.{name} }} {given} dimensions = {axes}", out.type)


@case
def transpose(p):
    shape, order = p.shape(3), p.order(3)
    out = p.tensor([shape[axis] for axis in order])
    p.result(f"linalg.transpose {operands([p.tensor(shape)], out)} permutation = {order}", out.type)


@case
def broadcast(p):
    shape, axes = p.shape(3), sorted(p.order(3)[: p.size(1, 3)])
    source, out = p.tensor([dim for n, dim in enumerate(shape) if n not in axes]), p.tensor(shape)
    p.result(f"linalg.broadcast {operands([source], out)} dimensions = {axes}", out.type)


def generic(maps, iterators):
    kinds = listed('"parallel"' if each == "p" else '"reduction"' for each in iterators)
    loops = "ijk"[: len(iterators)]
    stated = listed(affine(loops, each) for each in maps)
    return f"linalg.generic {{indexing_maps = [{stated}], iterator_types = [{kinds}]}}"


@case
def generic_with_any_maps(p):
    m, n = p.shape(2)
    x, y, out = p.tensor([m, 3]), p.tensor([m + n, 1]), p.tensor([n, m])
    maps = [["i", "(i + j) mod 3"], [f"{m} - i + j floordiv 2", 0], "ji"]
    body = """^bb0(%a: f32, %b: f32, %c: f32):
      %j = linalg.index 1 : index
      %n = arith.index_cast %j : index to i32
      %f = arith.sitofp %n : i32 to f32
      %s = math.fma %a, %b, %f : f32
      linalg.yield %s : f32"""
    p.result(f"{generic(maps, 'pp')} {operands([x, y], out)} {{ {body} }} -> {out.type}", out.type)


@case
def generic_argmax(p):
    m, n = p.shape(2)
    x, best, at = p.tensor([m, n]), p.tensor([m]), p.tensor([m], "index")
    p.op(f"""%best, %at = {generic(["ij", "i", "i"], "pr")} ins({x.typed})
      outs({best}, {at} : {best.type}, {at.type}) {{
    ^bb0(%a: f32, %b: f32, %c: index):
      %j = linalg.index 1 : index
      %more = arith.cmpf ogt, %a, %b : f32
      %x = arith.select %more, %a, %b : f32
      %y = arith.select %more, %j, %c : index
      linalg.yield %x, %y : f32, index
    }} -> ({best.type}, {at.type})""")
    p.give(Value("%best", best.type), Value("%at", at.type))


@case
def generic_with_a_branch_and_a_lookup(p):
    n = p.size()
    x, table, out = p.tensor([n], "index", low=0), p.tensor([5]), p.tensor([n])
    body = f"""^bb0(%a: index, %b: f32):
      %five = arith.constant 5 : index
      %fits = arith.cmpi slt, %a, %five : index
      %r = scf.if %fits -> f32 {{
        %e = tensor.extract {table}[%a] : {table.type}
        scf.yield %e : f32
      }} else {{ scf.yield %b : f32 }}
      linalg.yield %r : f32"""
    p.result(f"{generic('ii', 'p')} {operands([x], out)} {{ {body} }} -> {out.type}", out.type)


@case
def generic_that_scatters(p):
    m, n = p.shape(2)
    x, out = p.tensor([m, n]), p.tensor([m + n - 1])
    body = "^bb0(%a: f32, %b: f32): %s = arith.addf %a, %b : f32 linalg.yield %s : f32"
    head = generic(["ij", ["i + j"]], "rr")
    p.result(f"{head} {operands([x], out)} {{ {body} }} -> {out.type}", out.type)


@cases(["transpose", "matmul", "add"])
def in_place(p, name):
    x = p.buffer([p.size(2)] * 2)
    tail = " permutation = [1, 0]" if name == "transpose" else ""
    p.op(f"linalg.{name} {operands([x] * (1 if tail else 2), x)}{tail}")
    p.give(x)


@case
def softmax(p):
    shape = p.shape()
    x, out = p.tensor(shape), p.tensor(shape)
    named(p, "softmax", [x], out, f"dimension({p.size(0, len(shape) - 1)})")


@cases(["pack", "unpack"])
def packing(p, name):
    shape, outer, tiled = p.shape(3, low=2), p.order(3), p.order(3)[: p.size(1, 3)]
    tiles = {axis: p.size(1, 3) for axis in tiled}
    counts = [-(-shape[axis] // tiles.get(axis, 1)) for axis in outer]
    plain, packed = p.tensor(shape), p.tensor([*counts, *tiles.values()])
    how = f"outer_dims_perm = {outer} inner_dims_pos = {tiled} inner_tiles = {[*tiles.values()]}"
    source, out = (plain, packed) if name == "pack" else (packed, plain)
    padding = f"padding_value({p.scalar().typed})" if name == "pack" else ""
    p.result(
        f"linalg.{name} {source} {padding} {how} into {out} : {source.type} -> {out.type}", out.type
    )
