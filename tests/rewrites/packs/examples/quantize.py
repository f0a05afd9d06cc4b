"""A composite function for each rule of quantize."""

from irstep.ir import parse, to_text
from irstep.rewrites.planning.plan import Plan
from tests.rewrites.packs.examples.quantize_lift import LAYERS, SPOTS


def lifted(text):
    module = parse(text)
    Plan(rules=("quantize-lift",)).timeline(module).run()
    return to_text(module)


COMPOSITES = {name: lifted(SPOTS[name]) for name in ("gather", *LAYERS)}
EXAMPLES: dict[str, list[str]] = {"quantize": list(COMPOSITES.values())}
