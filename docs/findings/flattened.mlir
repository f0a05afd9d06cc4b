// FILE: lite/transforms/optimize_patterns.td
// RULE: FuseOutputReshape_BatchMatMulWithFlattenedContractingDims
func.func @main(%input: tensor<1x1x1x1xf32>, %rhs: tensor<1x1xf32>) -> tensor<1x1x1x1xf32> {
  %0 = arith.constant dense<1> : tensor<2xi32>
  %1 = "tfl.reshape"(%input, %0) : (tensor<1x1x1x1xf32>, tensor<2xi32>) -> tensor<1x1xf32>
  %2 = "tfl.batch_matmul"(%1, %rhs) {adj_x = false, adj_y = false} : (tensor<1x1xf32>, tensor<1x1xf32>) -> tensor<1x1xf32>
  %3 = arith.constant dense<1> : tensor<4xi32>
  %4 = "tfl.reshape"(%2, %3) : (tensor<1x1xf32>, tensor<4xi32>) -> tensor<1x1x1x1xf32>
  return %4 : tensor<1x1x1x1xf32>
}
