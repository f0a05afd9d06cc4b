"""A small model with named layers, and a compiler's log of passes over it."""

T = "tensor<2x4xf32>"
WEIGHTS = "[[0.5, -1.0, 0.25, 2.0], [0.5, 0.75, -0.25, 1.0]]"


def op(result, name, *operands, at, results=T):
    types = ", ".join([T] * len(operands))
    return f'{result} = "tf.{name}"({", ".join(operands)}) : ({types}) -> {results} loc("{at}")'


def layered(layers=4, square="Square", last="Tanh"):
    """Each layer hands two values to the next. `square` is how it squares: `Square` or `Mul`."""
    lines = [f'%w = "tf.Const"() {{value = dense<{WEIGHTS}> : {T}}} : () -> {T}']
    lines += [op("%a0", "Mul", "%arg0", "%w", at="net/embed/Mul")]
    lines += [op("%b0", "Sin", "%arg0", at="net/embed/Sin")]
    for n in range(layers):
        at, twice = f"net/layer_{n}", [f"%a{n}"] * (2 if square == "Mul" else 1)
        lines += [
            op(f"%s{n}", square, *twice, at=f"{at}/power/op"),
            op(f"%t{n}", "Sub", f"%s{n}", f"%b{n}", at=f"{at}/mix/Sub"),
            op(f"%a{n + 1}", "Sin", f"%t{n}", at=f"{at}/mix/Sin"),
            op(f"%b{n + 1}", "Cos", f"%t{n}", at=f"{at}/mix/Cos"),
        ]
    lines += [op("%y", "Mul", f"%a{layers}", f"%b{layers}", at="net/head/Mul")]
    lines += [op("%z", last, "%y", at="net/head/act"), f"return %z : {T}"]
    head = f"""func.func @main(%arg0: {T} loc("batch['image']")) -> {T} {{"""
    return "\n".join(["module {", head, *lines, "}", "}", ""])


def log(*passes):
    """Of (name, state) pairs."""
    return "".join(f"// -----// IR Dump After {name} //----- //\n{text}\n" for name, text in passes)


PASSES = log(
    ("Import (import)", layered()),
    ("Idle (idle)", layered()),
    ("LegalizeElementwiseOpsToSquares (squares)", layered(square="Mul")),
    ("Rest (rest)", layered(square="Mul")),
    ("LegalizeElementwiseOpsToWrongOnes (wrong)", layered(square="Mul", last="Sigmoid")),
)
