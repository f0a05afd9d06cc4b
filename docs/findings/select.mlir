// FILE: lite/transforms/optimize_patterns.td
// RULE: OptimizeTFL_SelectV2OpTrue
func.func @main(%input1: tensor<?x1xi1>, %input2: tensor<?x1xi1>) -> tensor<?x1xi1> {
  %0 = arith.constant dense<true> : tensor<1x1xi1>
  %1 = "tfl.select_v2"(%0, %input1, %input2) : (tensor<1x1xi1>, tensor<?x1xi1>, tensor<?x1xi1>) -> tensor<?x1xi1>
  return %1 : tensor<?x1xi1>
}
