// FILE: tensorflow/transforms/lower_tf.td
// RULE: LowerSoftmaxCrossEntropyWithLogitsOp
func.func @main(%features: tensor<1x?xf32>) -> (tensor<1xf32>, tensor<1x2xf32>) {
  %0 = "tf.Const"() {value = dense<5.000000e-01> : tensor<1x2xf32>} : () -> tensor<1x2xf32>
  %1:2 = "tf.SoftmaxCrossEntropyWithLogits"(%features, %0) : (tensor<1x?xf32>, tensor<1x2xf32>) -> (tensor<1xf32>, tensor<1x2xf32>)
  return %1#0, %1#1 : tensor<1xf32>, tensor<1x2xf32>
}
