// FILE: lite/transforms/legalize_patterns.td
// RULE: LegalizeAtan2
func.func @main(%y: tensor<3xf32>, %x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %a = "tf.Atan2"(%y, %x) : (tensor<3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %a : tensor<2x3xf32>
}
