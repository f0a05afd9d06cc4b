// FILE: tensorflow/transforms/lower_tf.td
// RULE: LowerSeluGradOp
func.func @main(%dy: tensor<3xf32>, %y: tensor<3xf32>) -> tensor<3xf32> {
  %dx = "tf.SeluGrad"(%dy, %y) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %dx : tensor<3xf32>
}
