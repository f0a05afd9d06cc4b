// FILE: lite/transforms/legalize_patterns.td
// RULE: LegalizeGatherNd
func.func @main(%params: tensor<1xf32>, %indices: tensor<1x1xi32>) -> tensor<1xf32> {
  %0 = "tf.GatherNd"(%params, %indices) {bad_indices_policy = "IGNORE"} : (tensor<1xf32>, tensor<1x1xi32>) -> tensor<1xf32>
  return %0 : tensor<1xf32>
}
