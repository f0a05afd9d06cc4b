// FILE: lite/transforms/optimize_patterns.td
// RULE: OptimizeStridedSlice
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %begin = arith.constant dense<0> : tensor<1xi32>
  %end = arith.constant dense<3> : tensor<1xi32>
  %step = arith.constant dense<1> : tensor<1xi32>
  %y = "tfl.strided_slice"(%x, %begin, %end, %step) {begin_mask = 0 : i32, ellipsis_mask = 0 : i32, end_mask = 0 : i32, new_axis_mask = 0 : i32, offset = false, shrink_axis_mask = 0 : i32} : (tensor<?xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}
