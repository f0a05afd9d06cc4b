"""TensorFlow ops to mhlo, as `xla-legalize-tf` lowers them.

It includes `lower-gradients`, and folds arithmetic on constant sizes. Static shapes get static
broadcasts, also where the real pass leaves a dynamic one for its canonicalizer. Where a result was
declared with another shape than HLO gives it, a `tensor.cast` follows. Narrow types are summed in
32 bits. Sums and batch norms are often `edge`, since they overflow at other points.

Where it stops short:
- Operands have to be ranked, hold numbers and have sizes that agree. Axes, permutations and the
  bounds and shifts of `StridedSlice` and `Roll` have to be constants.
- A dynamic batch is lowered in elementwise ops, reductions, products, convolutions, pooling and
  reshapes. Convolution backprop, `Tile`, scans, space-to-batch, `SAME` padding, an FFT's last axis
  and the gradient of a broadcast need static shapes.
- chlo ops such as `chlo.erfc` stay, where the real pass expands them into polynomials. `Round`
  becomes `round_nearest_even`, which the real pass spells out with `floor`.
- There is no rule for control flow, tensor lists, random numbers, collectives, quantized ops,
  matrix diagonals, `Where` or most `Xla*` ops. Variables stay, as they do in the real pass.

TensorFlow's parser knows mhlo only while a pass that emits it is loaded, so
`run_pass_pipeline(text, "")` refuses this pack's output.
"""
