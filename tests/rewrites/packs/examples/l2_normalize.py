"""For each rule of `l2-normalize`, a function on which it fires."""

from tests.rewrites.packs.shorthand import function

PLAIN = '{fused_activation_function = "NONE"}'
_FLOORS = {"": "", "_add": f"tfl.add(s, e) {PLAIN}", "_max": "tfl.maximum(s, e)"}


def l2_norm(root="rsqrt", floor="", epsilon="1.0e-12", axes="[1]", summed="2x1"):
    return function(
        "x: 2x3",
        f"axes = arith.constant {axes} :: {axes.count(',') + 1}xi32",
        "q = tfl.square(x)",
        f"s = tfl.sum(q, axes) {{keep_dims = true}} :: {summed}",
        *([f"e = arith.constant {epsilon} :: f32", f"t = {_FLOORS[floor]}"] if floor else []),
        f"r = tfl.{root}({'t' if floor else 's'})",
        f"y = tfl.{'mul' if root == 'rsqrt' else 'div'}(x, r) {PLAIN}",
    )


BY_RULE = {
    f"fuse_l2_{root}{floor}": l2_norm(root, floor, "1.0e-14" if floor == "_add" else "1.0e-12")
    for root in ("rsqrt", "sqrt")
    for floor in _FLOORS
}
EXAMPLES: dict[str, list[str]] = {"l2-normalize": list(BY_RULE.values())}
