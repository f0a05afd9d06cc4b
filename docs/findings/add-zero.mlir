// FILE: stablehlo/transforms/optimization/StablehloAggressiveSimplificationPatterns.td
// RULE: AddOp_RemoveNoop
func.func @main(%x: tensor<?xf32>) -> tensor<2xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<2xf32>
  %y = "stablehlo.add"(%x, %zero) : (tensor<?xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
