func.func private @same(tensor<f32>) -> tensor<f32>
func.func @main(%m: tensor<2x3xf32>, %s: tensor<f32>, %i: tensor<i32>, %image: tensor<2x2x2xf32>) {
  %0 = mhlo.add %m, %m : tensor<2x3xf32>
  %1 = mhlo.multiply %m, %m : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<?x3xf32>
  %2 = mhlo.convert %m : (tensor<2x3xf32>) -> tensor<2x3xi32>
  %3 = mhlo.compare GE, %m, %m, FLOAT : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
  %4 = mhlo.compare EQ, %m, %m : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
  %5 = mhlo.select %3, %m, %m : tensor<2x3xi1>, tensor<2x3xf32>
  %6 = mhlo.clamp %s, %m, %s : (tensor<f32>, tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xf32>
  %7 = mhlo.complex %m, %m : tensor<2x3xcomplex<f32>>
  %8 = mhlo.constant dense<[1, 2]> : tensor<2xi32>
  %9 = mhlo.tuple %m, %s : tuple<tensor<2x3xf32>, tensor<f32>>
  %10 = mhlo.get_tuple_element %9[1] : (tuple<tensor<2x3xf32>, tensor<f32>>) -> tensor<f32>
  %11 = mhlo.create_token : !mhlo.token
  %12 = mhlo.after_all %11, %11 : !mhlo.token
  %13:2 = mhlo.optimization_barrier %m, %s : tensor<2x3xf32>, tensor<f32>
  mhlo.optimization_barrier()
  %14 = mhlo.reduce_precision %m, format = e5m10 : tensor<2x3xf32>
  %15 = mhlo.custom_call @target(%m) {has_side_effect = true, note} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %16 = mhlo.composite "my.op" %s {decomposition = @same, version = 1 : i32} : (tensor<f32>) -> tensor<f32>
  %17 = mhlo.convolution(%image, %image) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = [[0, 1]], lhs_dilate = [1], rhs_dilate = [1], reverse = [true]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x2x2xf32>, tensor<2x2x2xf32>) -> tensor<2x2x2xf32>
  %18 = mhlo.reduce(%m init: %s) applies mhlo.maximum across dimensions = [1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<2xf32>
  %19:2 = mhlo.reduce(%m init: %s), (%2 init: %i) across dimensions = [0, 1] : (tensor<2x3xf32>, tensor<2x3xi32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>)
   reducer(%a: tensor<f32>, %b: tensor<f32>) (%c: tensor<i32>, %d: tensor<i32>)  {
    mhlo.return %b, %c : tensor<f32>, tensor<i32>
  }
  %20 = mhlo.while(%count = %i) : tensor<i32> attributes {note}
  cond {
    %more = mhlo.compare LT, %count, %i : (tensor<i32>, tensor<i32>) -> tensor<i1>
    mhlo.return %more : tensor<i1>
  } do {
    mhlo.return %count : tensor<i32>
  }
  %21 = mhlo.reshape %m : (tensor<2x3xf32>) -> tensor<6xf32>
  %22 = mhlo.dynamic_update_slice %m, %m, %i, %i : (tensor<2x3xf32>, tensor<2x3xf32>, tensor<i32>, tensor<i32>) -> tensor<2x3xf32>
  %23 = mhlo.erf %m : tensor<2x3xf32>
  %24:2 = mhlo.topk(%m, k = 1, largest = false) : tensor<2x3xf32> -> (tensor<2x1xf32>, tensor<2x1xi32>)
  return
}
