// FILE: lite/transforms/optimize_patterns.td
// RULE: MatchReluPattern
func.func @main(%x: tensor<3xf32>) -> tensor<1x3xf32> {
  %zero = arith.constant dense<0.0> : tensor<1x1xf32>
  %y = "tfl.maximum"(%x, %zero) : (tensor<3xf32>, tensor<1x1xf32>) -> tensor<1x3xf32>
  return %y : tensor<1x3xf32>
}
