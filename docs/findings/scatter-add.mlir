// FILE: lite/transforms/prepare_patterns.td
// RULE: LowerTensorScatterAdd
func.func @main(%x: tensor<2xf32>, %updates: tensor<2xf32>) -> tensor<2xf32> {
  %twice = "tf.Const"() {value = dense<1> : tensor<2x1xi32>} : () -> tensor<2x1xi32>
  %y = "tf.TensorScatterAdd"(%x, %twice, %updates) {bad_indices_policy = ""} : (tensor<2xf32>, tensor<2x1xi32>, tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
