// FILE: lite/transforms/optimize_patterns.td
// RULE: FuseTransposeIntoBatchMatMulRHS
func.func @main(%lhs: tensor<1x?xi8>, %input: tensor<2x2xi8>) -> tensor<?x?xi32> {
  %0 = arith.constant dense<[1, 0]> : tensor<2xi32>
  %1 = "tfl.transpose"(%input, %0) : (tensor<2x2xi8>, tensor<2xi32>) -> tensor<2x2xi8>
  %2 = "tfl.batch_matmul"(%lhs, %1) {adj_x = false, adj_y = false} : (tensor<1x?xi8>, tensor<2x2xi8>) -> tensor<?x?xi32>
  return %2 : tensor<?x?xi32>
}
