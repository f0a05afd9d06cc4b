"""Draws sets of DRR rules over a small dialect, and programs in which they meet."""

import random

DIALECT = """
include "mlir/IR/OpBase.td"
include "mlir/IR/PatternBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
def Toy : Dialect { let name = "toy"; let cppNamespace = "::toy"; }
class T<string name, dag given, list<Trait> traits> : Op<Toy, name, traits> {
  let arguments = given;
  let results = (outs AnyTensor:$r);
}
class One<string name, list<Trait> traits> : T<name, (ins AnyTensor:$x), traits>;
class Two<string name, list<Trait> traits> : T<name, (ins AnyTensor:$x, AnyTensor:$y), traits>;
def Toy_KOp : T<"k", (ins AnyAttr:$value), [Pure, ConstantLike]> { let hasFolder = 1; }
def Toy_EndOp : One<"end", [Pure]>;
def Toy_AbsOp : One<"abs", [Pure, SameOperandsAndResultType, Idempotent]>;
def Toy_NegOp : One<"neg", [Pure, SameOperandsAndResultType, Involution]>;
def Toy_LoudOp : One<"loud", []>;
def Toy_ReadOp : One<"read", [MemoryEffects<[MemRead]>]>;
def Toy_ExpOp : One<"exp", [Pure]>;
def Toy_SubOp : Two<"sub", [Pure]>;
def Toy_MulOp : Two<"mul", [Pure, Commutative, SameOperandsAndResultType]>;
def Toy_AddOp : Two<"add", [Pure, Commutative]>;
def Toy_TagOp : T<"tag", (ins AnyTensor:$x, AnyAttr:$k), []>;
def Toy_SinkOp : Op<Toy, "sink"> { let arguments = (ins Variadic<AnyTensor>:$all); }
def OneUse : Constraint<CPred<"$0.hasOneUse()">>;
def Shared : Constraint<CPred<"!$0.hasOneUse()">>;
def Static : Constraint<CPred<"::llvm::cast<::mlir::ShapedType>($0.getType()).hasStaticShape()">>;
"""
OPS = {"end": 1, "abs": 1, "neg": 1, "loud": 1, "read": 1, "exp": 1, "sub": 2, "mul": 2, "add": 2}
"""Each with its number of operands. A rule builds only ops before its root, and so runs end."""
SAME_TYPE = {"abs", "neg", "mul"}
TYPES = ("tensor<4xf32>", "tensor<4xf32>", "tensor<?xf32>")


def title(name):
    return f"Toy_{name.title()}Op"


def drawn_rule(draw, name, ops):
    leaves, inner = [], []

    def leaf():
        # mlir-tblgen numbers repeated names, and takes v0 and v1 for itself within `either`.
        leaves.append(
            draw.choice(leaves) if leaves and draw.random() < 0.2 else f"$in{len(leaves)}x"
        )
        return leaves[-1]

    def operand(depth):
        roll = draw.random()
        if roll < 0.15:
            inner.append(f"$o{len(inner)}")
            return f"(Toy_KOp:{inner[-1]} $_)"
        return source(draw.choice(ops), depth + 1) if depth < 2 and roll < 0.55 else leaf()

    def source(op, depth):
        inner.append(label := f"$o{len(inner)}")
        operands = ", ".join(operand(depth) for _ in range(OPS[op]))
        if OPS[op] == 2 and draw.random() < 0.4:
            operands = f"(either {operands})"
        return f"({title(op)}:{label} {operands})"

    def built(depth):
        values = [*leaves, *inner[1:]]
        if depth and (depth > 1 or draw.random() < 0.7):
            return draw.choice(values)
        if depth and draw.random() < 0.3:
            number = f'ConstantAttr<I32Attr, "{draw.randrange(2)}">'
            return f"(Toy_KOp {number}, (returnType {draw.choice(values)}))"
        op = draw.choice(list(OPS)[: list(OPS).index(root)])
        operands = [built(depth + 1) for _ in range(OPS[op])]
        if depth and op not in SAME_TYPE:
            operands.append(f"(returnType {draw.choice(values)})")
        return f"({title(op)} {', '.join(operands)})"

    root = draw.choice(ops)
    pattern = source(root, 0)
    values = [*leaves, *inner[1:]]
    result = f"(replaceWithValue {draw.choice(values)})" if draw.random() < 0.2 else built(0)
    tests = [
        f"({draw.choice(['OneUse', 'OneUse', 'Shared', 'Static'])} {draw.choice([*values, '$o0'])})"
        for _ in range(draw.choice([0, 1, 1, 2]))
    ]
    benefit = draw.choice([0, 0, 0, 1, 2])
    return (
        f"def {name} : Pat<{pattern}, {result}, [{', '.join(tests)}], [], (addBenefit {benefit})>;"
    )


def drawn_program(draw, name, ops):
    types = {"%a": TYPES[0], "%b": TYPES[-1]}
    lines = []
    for number in range(draw.randrange(4, 20)):
        recent = list(types)[-4:] if draw.random() < 0.8 else list(types)
        op = "k" if draw.random() < 0.2 else draw.choice(ops)
        operands = [draw.choice(recent) for _ in range(OPS.get(op, 0))]
        value = f"<{{value = {draw.randrange(2)} : i32}}>" if op == "k" else ""
        free = draw.choice(TYPES)
        types[f"%{number}"] = types[operands[0]] if op in SAME_TYPE else free
        given = ", ".join(types[each] for each in operands)
        head = f'%{number} = "toy.{op}"({", ".join(operands)}) {value}'
        lines.append(f"{head} : ({given}) -> {types[f'%{number}']}")
    kept = [list(types)[-1], *draw.sample(list(types), 3)]
    lines.append(f'"toy.sink"({", ".join(kept)}) : ({", ".join(types[v] for v in kept)}) -> ()')
    body = "\n".join(lines)
    return f"func.func @{name}(%a: {TYPES[0]}, %b: {TYPES[-1]}) {{\n{body}\nreturn\n}}"


INTEGER = "::llvm::cast<::mlir::IntegerAttr>($0)"
SHAPED = "::llvm::cast<::mlir::ShapedType>($1.getType())"
TERMS = [
    *(f"{INTEGER}.{call}()" for call in ("getInt", "getValue().getSExtValue")),
    *(f"{INTEGER}.getValue().{call}()" for call in ("getZExtValue", "getBitWidth")),
    *(f"{SHAPED}.{call}()" for call in ("getRank", "getShape().size", "getNumDynamicDims")),
    f"{SHAPED}.getElementTypeBitWidth()",
    *("1", "2", "-1", "3u", "-2l", "0xFFFFFFFF", "010", "255", "4294967295"),
]
CASTS = ("int8_t", "uint8_t", "int", "unsigned", "int64_t", "size_t", "bool")
NUMBERS = ["true", "false", *(f"{n} : i{bits}" for n in (-128, -1, 1, 3) for bits in (8, 32, 64))]


def drawn_condition(draw):
    def term(depth):
        roll = draw.random()
        if depth > 1 or roll < 0.4:
            return draw.choice(TERMS)
        if roll < 0.6:
            return f"static_cast<{draw.choice(CASTS)}>({term(depth + 1)})"
        if roll < 0.7:
            return f"({term(depth + 1)} {draw.choice('/%')} {draw.choice(['2', '3u', '-2l'])})"
        return f"({term(depth + 1)} {draw.choice('+--&|')} {term(depth + 1)})"

    if draw.random() < 0.3:
        number = draw.choice(["1", "-1", "255", "4294967295"])
        tests = [f" == {number}", f".slt({number})", f".ugt({number})", ".isAllOnes()"]
        return f"{INTEGER}.getValue(){draw.choice([*tests, '.isNegative()'])}"
    return f"{term(0)} {draw.choice(['<', '<=', '>', '=='])} {term(0)}"


def drawn_sets(seed, graphs, conditions, programs):
    """The text of a rule file, and for each set of its rules, by their prefix, some functions."""
    draw, rules, functions = random.Random(seed), [], {}
    for prefix in (f"G{number}_" for number in range(graphs)):
        ops = [*draw.sample(list(OPS)[1:6], 2), *draw.sample(list(OPS)[6:], 2)]
        rules += [drawn_rule(draw, f"{prefix}{number}", ops) for number in range(7)]
        functions[prefix] = [drawn_program(draw, f"{prefix}{n}", ops) for n in range(programs)]
    for prefix in (f"C{number}_" for number in range(conditions)):
        test = f'(Constraint<CPred<"{drawn_condition(draw)}">> $k, $x)'
        rules.append(f"def {prefix}0 : Pat<(Toy_TagOp $x, $k), (Toy_LoudOp $x), [{test}]>;")
        tags = (
            f'%{n} = "toy.tag"(%x) <{{k = {k}}}> : (tensor<?xf32>) -> tensor<?xf32>'
            for n, k in enumerate(NUMBERS)
        )
        body = "\n".join(tags)
        functions[prefix] = [f"func.func @{prefix}0(%x: tensor<?xf32>) {{\n{body}\nreturn\n}}"]
    return DIALECT + "\n".join(rules), functions
