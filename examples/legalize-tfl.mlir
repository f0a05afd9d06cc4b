// DEMO: A convolution, its bias, activation and pooling become tfl ops, and the weights change layout.
// ARGS: --rules legalize-tfl
func.func @main(%image: tensor<1x8x8x3xf32>) -> tensor<1x4x4x2xf32> {
  %weights = "tf.Const"() {value = dense<[[[[0.5, -1.0], [0.25, 2.0], [-0.75, 1.5]]]]> : tensor<1x1x3x2xf32>} : () -> tensor<1x1x3x2xf32>
  %bias = "tf.Const"() {value = dense<[0.25, -1.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %conv = "tf.Conv2D"(%image, %weights) {padding = "SAME", strides = [1, 1, 1, 1]} : (tensor<1x8x8x3xf32>, tensor<1x1x3x2xf32>) -> tensor<1x8x8x2xf32>
  %biased = "tf.BiasAdd"(%conv, %bias) : (tensor<1x8x8x2xf32>, tensor<2xf32>) -> tensor<1x8x8x2xf32>
  %active = "tf.Relu"(%biased) : (tensor<1x8x8x2xf32>) -> tensor<1x8x8x2xf32>
  %pooled = "tf.MaxPool"(%active) {ksize = [1, 2, 2, 1], padding = "VALID", strides = [1, 2, 2, 1]} : (tensor<1x8x8x2xf32>) -> tensor<1x4x4x2xf32>
  func.return %pooled : tensor<1x4x4x2xf32>
}
