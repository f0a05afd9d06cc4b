// DEMO: Two of TensorFlow's fused gradient ops become the arithmetic that they stand for.
// ARGS: --rules lower-gradients

func.func @main(%y: tensor<4x8xf32>, %dy: tensor<4x8xf32>) -> (tensor<4x8xf32>, tensor<8xf32>) {
  %dx = "tf.TanhGrad"(%y, %dy) : (tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<4x8xf32>
  %dbias = "tf.BiasAddGrad"(%dx) {data_format = "NHWC"} : (tensor<4x8xf32>) -> tensor<8xf32>
  return %dx, %dbias : tensor<4x8xf32>, tensor<8xf32>
}
