// FILE: tensorflow/transforms/lower_tf.td
// RULE: LowerSqrtGradOp
func.func @main(%y: tensor<3xf32>, %dy: tensor<3xf32>) -> tensor<3xf32> {
  %dx = "tf.SqrtGrad"(%y, %dy) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %dx : tensor<3xf32>
}
