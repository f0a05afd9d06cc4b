// FILE: lite/transforms/optimize_patterns.td
// RULE: AddComputedZeroLHS
func.func @main(%input2: tensor<?xf32>, %input: tensor<?xf32>) -> tensor<?xf32> {
  %0 = "tfl.sub"(%input2, %input2) {fused_activation_function = "NONE"} : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %1 = "tfl.add"(%0, %input) {fused_activation_function = "NONE"} : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}
