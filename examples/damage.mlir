// DEMO: An int8 model is far worse than its float form. D shows which layer lost the accuracy.
// ARGS: damage.int8.mlir
func.func @main(%x: tensor<1x6xf32>) -> tensor<1x6xf32> {
  %none = "tfl.no_value"() {value} : () -> none
  %w0 = arith.constant dense<[[0.05, -0.05, 0.26, 0.04, -0.22, 0.15], [0.53, 0.39, -0.29, -0.52, -0.25, 0.02], [-0.95, -0.09, -0.51, -0.3, -0.22, -0.13], [0.17, 0.43, -0.05, 0.56, -0.27, 0.14], [0.37, 0.04, -0.3, -0.38, -0.19, 0.09], [-0.41, -0.09, -0.07, 0.22, 0.09, 0.15]]> : tensor<6x6xf32>
  %y0 = "tfl.fully_connected"(%x, %w0, %none) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<1x6xf32>, tensor<6x6xf32>, none) -> tensor<1x6xf32> loc("dense0")
  %w1 = arith.constant dense<[[-0.27, -0.05, 0.32, 0.61, -0.51, 0.62], [0.55, 0.32, 0.11, -0.13, 0.6, 0.8], [0.74, 0.54, 0.15, -0.49, -0.0, 0.27], [-105.19, 32.26, 35.1, 56.83, -96.68, -54.03], [-0.18, -0.48, 0.71, -0.2, 0.13, -0.11], [0.65, 0.54, 0.26, -0.9, 0.02, 0.28]]> : tensor<6x6xf32>
  %y1 = "tfl.fully_connected"(%y0, %w1, %none) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<1x6xf32>, tensor<6x6xf32>, none) -> tensor<1x6xf32> loc("dense1")
  %w2 = arith.constant dense<[[0.41, -0.25, 0.74, 0.0, -0.27, 0.38], [0.02, 0.82, 0.08, 0.0, -0.15, -0.45], [-0.52, 0.26, 0.24, 0.0, -0.31, 0.69], [-0.12, 0.64, -0.18, 0.0, 0.1, 0.42], [0.07, -0.24, -0.55, 0.0, 0.21, 0.4], [-0.07, -0.44, 0.36, 0.0, -0.29, 0.25]]> : tensor<6x6xf32>
  %y2 = "tfl.fully_connected"(%y1, %w2, %none) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<1x6xf32>, tensor<6x6xf32>, none) -> tensor<1x6xf32> loc("dense2")
  %w3 = arith.constant dense<[[-0.92, 0.16, -0.24, 0.04, -0.03, 0.08], [0.28, -0.31, 0.58, 0.3, 0.34, 0.48], [0.32, 0.34, 0.03, -0.58, -0.06, -0.31], [-0.58, 0.11, -0.23, -0.42, -0.43, 0.11], [0.15, 0.54, -0.01, 0.43, 0.57, 0.47], [-0.97, 0.5, 0.14, 0.17, 0.15, 0.16]]> : tensor<6x6xf32>
  %y3 = "tfl.fully_connected"(%y2, %w3, %none) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<1x6xf32>, tensor<6x6xf32>, none) -> tensor<1x6xf32> loc("dense3")
  return %y3 : tensor<1x6xf32>
}
