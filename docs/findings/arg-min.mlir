// FILE: lite/transforms/optimize_patterns.td
// RULE: RemoveSoftmaxOpBeforeTFL_ArgMinOp
func.func @main(%logits: tensor<1x1x1x6xf32>) -> tensor<1x1x1xi32> {
  %0 = "tfl.softmax"(%logits) {beta = 2.000000e+00 : f32} : (tensor<1x1x1x6xf32>) -> tensor<1x1x1x6xf32>
  %1 = arith.constant dense<3> : tensor<i32>
  %2 = "tfl.arg_min"(%0, %1) : (tensor<1x1x1x6xf32>, tensor<i32>) -> tensor<1x1x1xi32>
  return %2 : tensor<1x1x1xi32>
}
