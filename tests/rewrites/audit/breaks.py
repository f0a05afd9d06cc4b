"""Four ways to break TensorFlow's own depthwise multiply fusion, as edits to a copy of its file."""

import re

FUSION = "FuseMulOrDivWithDepthwiseConvTFL_MulOp"
BREAKS = {
    "bias not scaled": (r"\(BinaryOp\s+(\(\w+ \$bias\)),[^_]*_[^_]*_AF_None\)", r"\1"),
    "strides swapped": (r"(\$act_fn, \$padding, )(\$stride_h)(,\s+)(\$stride_w)", r"\1\4\3\2"),
    "activation dropped": (r"\$act_fn(, \$padding)", r"TFL_AF_None\1"),
    "guard removed": (r"\(CanFuse[^)]*\),", ""),
}


def broken_file(root, name, folder):
    text = (root / "lite/transforms/optimize_patterns.td").read_text(encoding="utf-8")
    before, start, rest = text.partition("def FuseMulOrDivWithDepthwiseConv#")
    rule, end, after = rest.partition(";")
    rule, count = re.subn(*BREAKS[name], rule)
    assert count == 1, name
    (path := folder / "broken.td").write_text(before + start + rule + end + after, encoding="utf-8")
    return path
