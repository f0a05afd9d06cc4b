// FILE: tensorflow/transforms/lower_tf.td
// RULE: LowerRsqrtGradOp
func.func @main(%y: tensor<2xcomplex<f32>>, %dy: tensor<2xcomplex<f32>>) -> tensor<2xcomplex<f32>> {
  %dx = "tf.RsqrtGrad"(%y, %dy) : (tensor<2xcomplex<f32>>, tensor<2xcomplex<f32>>) -> tensor<2xcomplex<f32>>
  return %dx : tensor<2xcomplex<f32>>
}
