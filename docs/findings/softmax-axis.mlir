// FILE: lite/transforms/optimize_patterns.td
// RULE: FoldNormalizationIntoSoftmaxJaxWithAxisMinus1
func.func @main(%x: tensor<2x1x2xf32>) -> tensor<2x1x2xf32> {
  %axis = arith.constant dense<2> : tensor<1xi32>
  %max = "tfl.reduce_max"(%x, %axis) {keep_dims = false} : (tensor<2x1x2xf32>, tensor<1xi32>) -> tensor<2x1xf32>
  %least = arith.constant dense<0xFF800000> : tensor<f32>
  %m = "tfl.maximum"(%max, %least) : (tensor<2x1xf32>, tensor<f32>) -> tensor<2x1xf32>
  %shape = arith.constant dense<[1, 1, 2]> : tensor<3xi32>
  %row = "tfl.reshape"(%m, %shape) : (tensor<2x1xf32>, tensor<3xi32>) -> tensor<1x1x2xf32>
  %d = "tfl.sub"(%x, %row) {fused_activation_function = "NONE"} : (tensor<2x1x2xf32>, tensor<1x1x2xf32>) -> tensor<2x1x2xf32>
  %y = "tfl.softmax"(%d) {beta = 1.0 : f32} : (tensor<2x1x2xf32>) -> tensor<2x1x2xf32>
  return %y : tensor<2x1x2xf32>
}
