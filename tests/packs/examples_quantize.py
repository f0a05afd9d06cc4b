"""A composite function for each rule of quantize."""

from irstep.ir import parse, to_text
from irstep.rewrites.plan import Plan
from tests.packs.examples_quantize_lift import LAYERS, SPOTS


def lifted(text):
    module = parse(text)
    Plan(rules=("quantize-lift",)).timeline(module).run()
    return to_text(module)


COMPOSITES = {name: lifted(SPOTS[name]) for name in ("gather", *LAYERS)}
EXAMPLES: dict[str, list[str]] = {"quantize": list(COMPOSITES.values())}
