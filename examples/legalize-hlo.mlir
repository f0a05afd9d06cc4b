// DEMO: A small image classifier goes from TensorFlow ops to HLO, where padding and broadcasts are written out.
// ARGS: --rules legalize-hlo
func.func @main(%image: tensor<1x8x8x3xf32>, %filter: tensor<3x3x3x4xf32>, %bias: tensor<4xf32>, %weights: tensor<4x5xf32>) -> tensor<1x5xf32> {
  %conv = "tf.Conv2D"(%image, %filter) {padding = "SAME", strides = [1, 2, 2, 1]} : (tensor<1x8x8x3xf32>, tensor<3x3x3x4xf32>) -> tensor<1x4x4x4xf32>
  %biased = "tf.BiasAdd"(%conv, %bias) {data_format = "NHWC"} : (tensor<1x4x4x4xf32>, tensor<4xf32>) -> tensor<1x4x4x4xf32>
  %active = "tf.Relu"(%biased) : (tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>
  %pooled = "tf.MaxPool"(%active) {ksize = [1, 2, 2, 1], padding = "VALID", strides = [1, 2, 2, 1]} : (tensor<1x4x4x4xf32>) -> tensor<1x2x2x4xf32>
  %space = "tf.Const"() {value = dense<[1, 2]> : tensor<2xi32>} : () -> tensor<2xi32>
  %features = "tf.Mean"(%pooled, %space) {keep_dims = false} : (tensor<1x2x2x4xf32>, tensor<2xi32>) -> tensor<1x4xf32>
  %logits = "tf.MatMul"(%features, %weights) : (tensor<1x4xf32>, tensor<4x5xf32>) -> tensor<1x5xf32>
  %classes = "tf.Softmax"(%logits) : (tensor<1x5xf32>) -> tensor<1x5xf32>
  return %classes : tensor<1x5xf32>
}
