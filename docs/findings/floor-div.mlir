// FILE: lite/transforms/legalize_patterns.td
// RULE: LegalizeFloorDiv
func.func @main(%l: tensor<1x?xf32>, %r: tensor<1x1xf32>) -> tensor<1x?xf32> {
  %0 = "tf.FloorDiv"(%l, %r) : (tensor<1x?xf32>, tensor<1x1xf32>) -> tensor<1x?xf32>
  return %0 : tensor<1x?xf32>
}
