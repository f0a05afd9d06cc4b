// FILE: lite/transforms/legalize_patterns.td
// RULE: LegalizeSigmoidGrad
func.func @main(%y: tensor<2xf16>, %dy: tensor<2xf16>) -> tensor<2xf16> {
  %dx = "tf.SigmoidGrad"(%y, %dy) : (tensor<2xf16>, tensor<2xf16>) -> tensor<2xf16>
  return %dx : tensor<2xf16>
}
