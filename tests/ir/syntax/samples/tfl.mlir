func.func @main(%x: tensor<2xf32>, %s: tensor<f32>) {
  %0 = tfl.add %x, %x {fused_activation_function = "NONE"} : tensor<2xf32>
  %1 = tfl.mul(%x, %s) <{fused_activation_function = "RELU"}> : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %2 = tfl.less(%x, %x) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
  %3, %first = tfl.control_node controls "tfl.neg"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %4, %second = tfl.control_node(%first) controls "tfl.neg"(%3) : (tensor<2xf32>) -> tensor<2xf32>
  return
}
