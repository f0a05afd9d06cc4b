// FILE: lite/transforms/legalize_patterns.td
// RULE: LegalizeSegmentSum
func.func @main(%data: tensor<1xf32>) -> tensor<2xf32> {
  %0 = "tf.Const"() {value = dense<1> : tensor<1xi32>} : () -> tensor<1xi32>
  %1 = "tf.SegmentSum"(%data, %0) : (tensor<1xf32>, tensor<1xi32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}
