"""Small graphs for xla-cluster, written as lists of (op, operand numbers); -1 is the input."""

T = "tensor<2x2xf32>"


def program(nodes):
    def name(number):
        return "%x" if number < 0 else f"%{number}"

    lines = [
        f'%{n} = "tf.{op}"({", ".join(map(name, operands))}) {" ".join(attributes)}'
        f" : ({', '.join([T] * len(operands))}) -> {T}"
        for n, (op, operands, *attributes) in enumerate(nodes)
    ]
    ends = [f"%{n}" for n in range(len(nodes)) if all(n not in node[1] for node in nodes)]
    types = ", ".join([T] * len(ends))
    head = f"func.func @main(%x: {T}) -> ({types}) {{"
    return "\n".join([head, *lines, f"return {', '.join(ends)} : {types}", "}"])


def chain(*ops):
    return [(op, [n - 1]) for n, op in enumerate(ops)]


EXAMPLES: dict[str, list[str]] = {
    "xla-cluster": [program(chain("Neg", "Tanh", "Sin", "Neg", "Cos"))]
}
