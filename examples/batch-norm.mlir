// DEMO: A fused batch norm becomes the multiplies and adds that it stands for.
// ARGS: --rules batch-norm
func.func @main(%x: tensor<1x8x8x2xf32>) -> tensor<1x8x8x2xf32> {
  %scale = "tf.Const"() {value = dense<[1.5, 0.5]> : tensor<2xf32>} : () -> tensor<2xf32>
  %offset = "tf.Const"() {value = dense<[0.25, -1.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %mean = "tf.Const"() {value = dense<[0.1, 0.3]> : tensor<2xf32>} : () -> tensor<2xf32>
  %variance = "tf.Const"() {value = dense<[4.0, 0.25]> : tensor<2xf32>} : () -> tensor<2xf32>
  %y, %r1, %r2, %r3, %r4, %r5 = "tf.FusedBatchNormV3"(%x, %scale, %offset, %mean, %variance) {epsilon = 1.0e-03 : f32, is_training = false} : (tensor<1x8x8x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<1x8x8x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<*xf32>)
  %out = "tf.Relu"(%y) : (tensor<1x8x8x2xf32>) -> tensor<1x8x8x2xf32>
  func.return %out : tensor<1x8x8x2xf32>
}
