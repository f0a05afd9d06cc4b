// FILE: lite/transforms/optimize_patterns.td
// RULE: FuseSliceAndPack
func.func @main(%input0: tensor<4xf32>) -> tensor<3xf32> {
  %0 = arith.constant dense<0> : tensor<1xi32>
  %1 = arith.constant dense<1> : tensor<1xi32>
  %2 = "tfl.slice"(%input0, %0, %1) : (tensor<4xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<1xf32>
  %3 = arith.constant dense<> : tensor<0xi32>
  %4 = "tfl.reshape"(%2, %3) : (tensor<1xf32>, tensor<0xi32>) -> tensor<f32>
  %5 = arith.constant dense<1> : tensor<1xi32>
  %6 = arith.constant dense<1> : tensor<1xi32>
  %7 = "tfl.slice"(%input0, %5, %6) : (tensor<4xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<1xf32>
  %8 = arith.constant dense<> : tensor<0xi32>
  %9 = "tfl.reshape"(%7, %8) : (tensor<1xf32>, tensor<0xi32>) -> tensor<f32>
  %10 = arith.constant dense<2> : tensor<1xi32>
  %11 = arith.constant dense<1> : tensor<1xi32>
  %12 = "tfl.slice"(%input0, %10, %11) : (tensor<4xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<1xf32>
  %13 = arith.constant dense<> : tensor<0xi32>
  %14 = "tfl.reshape"(%12, %13) : (tensor<1xf32>, tensor<0xi32>) -> tensor<f32>
  %15 = "tfl.pack"(%4, %9, %14) {axis = 0 : i32, values_count = 3 : i32} : (tensor<f32>, tensor<f32>, tensor<f32>) -> tensor<3xf32>
  return %15 : tensor<3xf32>
}
