// DEMO: The gradient of a layer norm, built one rule at a time and lowered to primitives.
// ARGS: --grad --lower

func.func @main(%x: tensor<4x16xf32>, %gain: tensor<16xf32>) -> tensor<4x16xf32> {
  %axis = "tf.Const"() {value = dense<1> : tensor<1xi32>} : () -> tensor<1xi32>
  %eps = "tf.Const"() {value = dense<1.000000e-05> : tensor<f32>} : () -> tensor<f32>
  %mean = "tf.Mean"(%x, %axis) {keep_dims = true} : (tensor<4x16xf32>, tensor<1xi32>) -> tensor<4x1xf32>
  %off = "tf.Sub"(%x, %mean) : (tensor<4x16xf32>, tensor<4x1xf32>) -> tensor<4x16xf32>
  %sq = "tf.Square"(%off) : (tensor<4x16xf32>) -> tensor<4x16xf32>
  %var = "tf.Mean"(%sq, %axis) {keep_dims = true} : (tensor<4x16xf32>, tensor<1xi32>) -> tensor<4x1xf32>
  %safe = "tf.AddV2"(%var, %eps) : (tensor<4x1xf32>, tensor<f32>) -> tensor<4x1xf32>
  %inv = "tf.Rsqrt"(%safe) : (tensor<4x1xf32>) -> tensor<4x1xf32>
  %unit = "tf.Mul"(%off, %inv) : (tensor<4x16xf32>, tensor<4x1xf32>) -> tensor<4x16xf32>
  %y = "tf.Mul"(%unit, %gain) : (tensor<4x16xf32>, tensor<16xf32>) -> tensor<4x16xf32>
  return %y : tensor<4x16xf32>
}
