"""Turns tf ops into tfl ops, with the weight transposes that TFLite's layouts need.

An op stays if TFLite has no kernel for its element type. The weight transposes are `tfl.transpose`
ops, which `canonicalize` then folds.

Where it stops short of `tfl-prepare-tf` and `tfl-legalize-tf`:
- Operands of high rank keep their implicit broadcast. The real pass adds `broadcast_to`, and leaves
  some ops of high or unknown rank that irstep converts.
- `BatchMatMul` with constant weights becomes `batch_matmul`, not `fully_connected`.
- Space-to-batch around a convolution is not turned into a dilation.
- There are no rules for control flow, variables, tensor lists, fake quantization, `Einsum`, `Erf`,
  random, segment or scatter ops.
"""
