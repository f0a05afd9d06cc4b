// FILE: lite/transforms/optimize_patterns.td
// RULE: ReshapeEqualOpToOneHotOp
func.func @main(%x: tensor<1x1xi32>) -> tensor<1x1x1xi1> {
  %0 = arith.constant dense<0> : tensor<1x1x1xi32>
  %1 = "tfl.equal"(%x, %0) : (tensor<1x1xi32>, tensor<1x1x1xi32>) -> tensor<1x1x1xi1>
  return %1 : tensor<1x1x1xi1>
}
