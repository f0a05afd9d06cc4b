"""Folds constants, merges equal ops, erases dead ones, and simplifies tf and HLO algebra.

Ops with effects, ops with regions and ops that irstep does not know are never folded, merged or
moved. Nor are elided constants: two of them read alike whatever they held. Equal ops merge only
within a block.

As in TensorFlow, a fold may give 8 KiB or twice its operands, which may hold 128 MiB. It may take
2²⁸ FLOPs. A splat stays a splat at any size. `tf.Identity`, `tf.StopGradient` and the quantize ops
are not folded.

Where it stops short:
- Control flow is left alone: `If`, `While`, `ToBool`, `Assert` and branches.
- It does not hoist elementwise ops over `ConcatV2` or `Unpack`, fold `Tile` into its user, drop
  zeros from `AddN`, or upgrade the table, diagonal, quantization and XLA ops.
- max(x, 0) becomes `Relu` only if the zero does not broadcast `x`.
"""
