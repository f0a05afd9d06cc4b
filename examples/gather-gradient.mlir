// DEMO: The gradient of a batched GatherV2: transposes, index offsets and a segment sum.
// ARGS: --grad

func.func @main(%table: tensor<4x20x3xf32>, %ids: tensor<4x5xi32>) -> tensor<4x20x5xf32> {
  %axis = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %y = "tf.GatherV2"(%table, %ids, %axis) {batch_dims = 1 : i64} : (tensor<4x20x3xf32>, tensor<4x5xi32>, tensor<i32>) -> tensor<4x20x5xf32>
  return %y : tensor<4x20x5xf32>
}
