// DEMO: A lookup, and a dense layer with its bias and activation, become composite functions.
// ARGS: --rules quantize-lift
func.func @main(%words: tensor<6xi32>) -> tensor<6x2xf32> {
  %table = "tf.Const"() {value = dense<[
    [-0.32, -0.48, -0.36],
    [-0.60,  0.07,  0.52],
    [ 0.08,  0.31,  0.82],
    [ 0.14,  0.10, -0.14],
    [-0.80,  0.38, -0.88]
  ]> : tensor<5x3xf32>} : () -> tensor<5x3xf32>
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %weights = "tf.Const"() {value = dense<[[0.5, -0.2], [0.1, 0.9], [-0.7, 0.3]]> : tensor<3x2xf32>} : () -> tensor<3x2xf32>
  %bias = "tf.Const"() {value = dense<[0.1, 0.2]> : tensor<2xf32>} : () -> tensor<2xf32>
  %vectors = "tf.GatherV2"(%table, %words, %axis) {batch_dims = 0 : i64} : (tensor<5x3xf32>, tensor<6xi32>, tensor<i32>) -> tensor<6x3xf32>
  %product = "tf.MatMul"(%vectors, %weights) {transpose_a = false, transpose_b = false} : (tensor<6x3xf32>, tensor<3x2xf32>) -> tensor<6x2xf32>
  %biased = "tf.BiasAdd"(%product, %bias) {data_format = "NHWC"} : (tensor<6x2xf32>, tensor<2xf32>) -> tensor<6x2xf32>
  %scores = "tf.Relu"(%biased) : (tensor<6x2xf32>) -> tensor<6x2xf32>
  return %scores : tensor<6x2xf32>
}
