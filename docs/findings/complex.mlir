// FILE: stablehlo/transforms/optimization/StablehloAggressiveSimplificationPatterns.td
// RULE: ComplexOp_CancelOutComposedOps
func.func @main(%x: tensor<2xf32>) -> tensor<2xcomplex<f32>> {
  %re = "stablehlo.real"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %im = "stablehlo.imag"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %z = "stablehlo.complex"(%re, %im) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xcomplex<f32>>
  return %z : tensor<2xcomplex<f32>>
}
