// FILE: lite/transforms/optimize_patterns.td
// RULE: L2NormalizePattern1TFL_MulOpTFL_RsqrtOp
func.func @main(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %q = "tfl.square"(%x) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %axes = arith.constant dense<[0, 1]> : tensor<2xi32>
  %s = "tfl.sum"(%q, %axes) {keep_dims = true} : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<1x1xf32>
  %r = "tfl.rsqrt"(%s) : (tensor<1x1xf32>) -> tensor<1x1xf32>
  %y = "tfl.mul"(%x, %r) {fused_activation_function = "NONE"} : (tensor<2x3xf32>, tensor<1x1xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}
