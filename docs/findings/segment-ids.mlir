// FILE: lite/transforms/legalize_patterns.td
// RULE: LegalizeTF_UnsortedSegmentProdOp
func.func @main(%data: tensor<1x?x1xf32>, %segment_ids: tensor<1xi64>) -> tensor<1x?x1xf32> {
  %0 = "tf.Const"() {value = dense<1> : tensor<i64>} : () -> tensor<i64>
  %1 = "tf.UnsortedSegmentProd"(%data, %segment_ids, %0) : (tensor<1x?x1xf32>, tensor<1xi64>, tensor<i64>) -> tensor<1x?x1xf32>
  return %1 : tensor<1x?x1xf32>
}
