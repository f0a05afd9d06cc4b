// FILE: lite/transforms/optimize_patterns.td
// RULE: FuseReshapesAroundBatchMatMulLHS
func.func @main(%x: tensor<2x2x4xf32>, %w: tensor<4x3xf32>) -> tensor<2x2x3xf32> {
  %flat = arith.constant dense<[4, 4]> : tensor<2xi32>
  %a = "tfl.reshape"(%x, %flat) : (tensor<2x2x4xf32>, tensor<2xi32>) -> tensor<4x4xf32>
  %p = "tfl.batch_matmul"(%a, %w) {adj_x = true, adj_y = false} : (tensor<4x4xf32>, tensor<4x3xf32>) -> tensor<4x3xf32>
  %back = arith.constant dense<[2, 2, 3]> : tensor<3xi32>
  %y = "tfl.reshape"(%p, %back) : (tensor<4x3xf32>, tensor<3xi32>) -> tensor<2x2x3xf32>
  return %y : tensor<2x2x3xf32>
}
