// Weight-only int8 templates. Each takes its layer's operands with the weights as i8, then the
// weights' scale and zero point. An `attr_map` of "name:N" gives an op the attribute that the
// composite function's own `attr_map` numbers N. Calls are inlined.
module {
  // real = (stored - zero) * scale
  func.func private @restore(%stored: tensor<*xf32>, %scale: tensor<*xf32>, %zero: tensor<*xi32>) -> tensor<*xf32> {
    %origin = "tf.Cast"(%zero) {Truncate = false} : (tensor<*xi32>) -> tensor<*xf32>
    %steps = "tf.Sub"(%stored, %origin) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
    %real = "tf.Mul"(%steps, %scale) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
    return %real : tensor<*xf32>
  }

  // Only the rows that are looked up turn back into floats.
  func.func @quantized_gather_fn(%table: tensor<*xi8>, %indices: tensor<*xi32>, %axis: tensor<i32>, %scale: tensor<*xf32>, %zero: tensor<*xi32>) -> tensor<*xf32> {
    %rows = "tf.GatherV2"(%table, %indices, %axis) {attr_map = "batch_dims:0"} : (tensor<*xi8>, tensor<*xi32>, tensor<i32>) -> tensor<*xi8>
    %stored = "tf.Cast"(%rows) {Truncate = false} : (tensor<*xi8>) -> tensor<*xf32>
    %real = func.call @restore(%stored, %scale, %zero) : (tensor<*xf32>, tensor<*xf32>, tensor<*xi32>) -> tensor<*xf32>
    return %real : tensor<*xf32>
  }

  parameters[
    {"layer": "matmul", "op": "MatMul", "map": "transpose_a:0,transpose_b:1"},
    {"layer": "batch_matmul", "op": "BatchMatMulV2", "map": "adj_x:0,adj_y:1"},
    {"layer": "einsum", "op": "Einsum", "map": "equation:0"},
    {"layer": "conv2d", "op": "Conv2D", "map": "strides:0,use_cudnn_on_gpu:1,padding:2,explicit_paddings:3,dilations:4"},
    {"layer": "depthwise_conv2d", "op": "DepthwiseConv2dNative", "map": "strides:0,padding:1,explicit_paddings:2,dilations:3"},
    {"layer": "conv3d", "op": "Conv3D", "map": "strides:0,padding:1,dilations:2"}
  ]
  func.func @quantized_${layer}_fn(%x: tensor<*xf32>, %weights: tensor<*xi8>, %scale: tensor<*xf32>, %zero: tensor<*xi32>) -> tensor<*xf32> {
    %stored = "tf.Cast"(%weights) {Truncate = false} : (tensor<*xi8>) -> tensor<*xf32>
    %real = func.call @restore(%stored, %scale, %zero) : (tensor<*xf32>, tensor<*xf32>, tensor<*xi32>) -> tensor<*xf32>
    %y = "tf.${op}"(%x, %real) {attr_map = "${map}"} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
    return %y : tensor<*xf32>
  }
}
