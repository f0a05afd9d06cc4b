// FILE: tensorflow/transforms/lower_tf.td
// RULE: LowerTensorScatterUpdate_2
func.func @main(%input: tensor<1xf32>, %indices: tensor<?x1xi32>, %updates: tensor<?xf32>) -> tensor<1xf32> {
  %0 = "tf.TensorScatterUpdate"(%input, %indices, %updates) {bad_indices_policy = ""} : (tensor<1xf32>, tensor<?x1xi32>, tensor<?xf32>) -> tensor<1xf32>
  return %0 : tensor<1xf32>
}
