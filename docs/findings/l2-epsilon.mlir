// FILE: lite/transforms/optimize_patterns.td
// RULE: L2NormalizePattern2TFL_MulOpTFL_RsqrtOp
func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %q = "tfl.square"(%x) : (tensor<3xf32>) -> tensor<3xf32>
  %axis = arith.constant dense<0> : tensor<1xi32>
  %s = "tfl.sum"(%q, %axis) {keep_dims = false} : (tensor<3xf32>, tensor<1xi32>) -> tensor<f32>
  %epsilon = arith.constant dense<5.0e-4> : tensor<f32>
  %e = "tfl.add"(%s, %epsilon) {fused_activation_function = "NONE"} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %r = "tfl.rsqrt"(%e) : (tensor<f32>) -> tensor<f32>
  %y = "tfl.mul"(%x, %r) {fused_activation_function = "NONE"} : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}
