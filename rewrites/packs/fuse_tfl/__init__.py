"""Folds multiplies and adds into the weights of tfl layers, and fuses activations.

A rule that needs the values of an elided constant does not fire, and says which. Folding an add
needs only the bias, so it works on elided weights. Folding a multiply rounds the weights again, so
it is often `edge`. An add on a convolution's input needs `VALID` padding.

Where it stops short of `tfl-optimize`:
- The real pass also moves and merges reshapes and transposes, folds `pad` into a convolution, and
  has rules for gelu, softmax, batch matmul and division by a constant.
- Nothing is folded through quantize and dequantize ops.
- The bias has to be a constant or absent, and the weights need a static shape.
- Weights of over 2²⁵ elements are not scaled. The real pass has that limit only for
  `fully_connected`.
"""
