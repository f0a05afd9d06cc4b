// FILE: lite/transforms/prepare_patterns.td
// RULE: RemoveRedundantShapeOp
func.func @main(%sizes: tensor<1xi64>, %value: tensor<f32>) -> tensor<1xi32> {
  %filled = "tf.Fill"(%sizes, %value) : (tensor<1xi64>, tensor<f32>) -> tensor<?xf32>
  %shape = "tf.Shape"(%filled) : (tensor<?xf32>) -> tensor<1xi32>
  return %shape : tensor<1xi32>
}
