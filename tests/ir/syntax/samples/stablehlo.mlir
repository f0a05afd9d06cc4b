func.func private @same(tensor<f32>) -> tensor<f32>
func.func @main(%m: tensor<2x3xf32>, %s: tensor<f32>, %i: tensor<i32>, %image: tensor<2x2x2xf32>) {
  %0 = stablehlo.add %m, %m : tensor<2x3xf32>
  %1 = stablehlo.multiply %m, %m : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<?x3xf32>
  %2 = stablehlo.convert %m : (tensor<2x3xf32>) -> tensor<2x3xi32>
  %3 = stablehlo.compare GE, %m, %m, FLOAT : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
  %4 = stablehlo.compare EQ, %m, %m : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
  %5 = stablehlo.select %3, %m, %m : tensor<2x3xi1>, tensor<2x3xf32>
  %6 = stablehlo.clamp %s, %m, %s : (tensor<f32>, tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xf32>
  %7 = stablehlo.complex %m, %m : tensor<2x3xcomplex<f32>>
  %8 = stablehlo.constant dense<[1, 2]> : tensor<2xi32>
  %9 = stablehlo.tuple %m, %s : tuple<tensor<2x3xf32>, tensor<f32>>
  %10 = stablehlo.get_tuple_element %9[1] : (tuple<tensor<2x3xf32>, tensor<f32>>) -> tensor<f32>
  %11 = stablehlo.create_token : !stablehlo.token
  %12 = stablehlo.after_all %11, %11 : !stablehlo.token
  %13:2 = stablehlo.optimization_barrier %m, %s : tensor<2x3xf32>, tensor<f32>
  stablehlo.optimization_barrier()
  %14 = stablehlo.reduce_precision %m, format = e5m10 : tensor<2x3xf32>
  %15 = stablehlo.custom_call @target(%m) {has_side_effect = true, note} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %16 = stablehlo.composite "my.op" %s {decomposition = @same, version = 1 : i32} : (tensor<f32>) -> tensor<f32>
  %17 = stablehlo.convolution(%image, %image) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = [[0, 1]], lhs_dilate = [1], rhs_dilate = [1], reverse = [true]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x2x2xf32>, tensor<2x2x2xf32>) -> tensor<2x2x2xf32>
  %18 = stablehlo.reduce(%m init: %s) applies stablehlo.maximum across dimensions = [1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<2xf32>
  %19:2 = stablehlo.reduce(%m init: %s), (%2 init: %i) across dimensions = [0, 1] : (tensor<2x3xf32>, tensor<2x3xi32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>)
   reducer(%a: tensor<f32>, %b: tensor<f32>) (%c: tensor<i32>, %d: tensor<i32>)  {
    stablehlo.return %b, %c : tensor<f32>, tensor<i32>
  }
  %20 = stablehlo.while(%count = %i) : tensor<i32> attributes {note}
  cond {
    %more = stablehlo.compare LT, %count, %i : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    stablehlo.return %count : tensor<i32>
  }
  %21 = stablehlo.reshape %m : (tensor<2x3xf32>) -> tensor<6xf32>
  %22 = stablehlo.dynamic_update_slice %m, %m, %i, %i : (tensor<2x3xf32>, tensor<2x3xf32>, tensor<i32>, tensor<i32>) -> tensor<2x3xf32>
  %23 = stablehlo.broadcast_in_dim %s, dims = [] : (tensor<f32>) -> tensor<2x3xf32>
  %24 = stablehlo.broadcast %s, sizes = [2, 3] : (tensor<f32>) -> tensor<2x3xf32>
  %25 = stablehlo.concatenate %m, %m, dim = 0 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<4x3xf32>
  %26 = stablehlo.transpose %m, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %27 = stablehlo.dot %m, %26, precision = [DEFAULT, HIGH] : (tensor<2x3xf32>, tensor<3x2xf32>) -> tensor<2x2xf32>
  %28 = stablehlo.dot_general %m, %m, batching_dims = [0] x [0], contracting_dims = [1] x [1] : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2xf32>
  %29 = stablehlo.dot_general %s, %s, contracting_dims = [] x [], algorithm = <lhs_precision_type = tf32, rhs_precision_type = tf32, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 1, allow_imprecise_accumulation = false> : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %30 = stablehlo.slice %m [0:1, 0:3:2] : (tensor<2x3xf32>) -> tensor<1x2xf32>
  %31 = stablehlo.dynamic_slice %m, %i, %i, sizes = [1, 2] : (tensor<2x3xf32>, tensor<i32>, tensor<i32>) -> tensor<1x2xf32>
  %32 = stablehlo.pad %m, %s, low = [-1, 0], high = [0, 1], interior = [0, 0] : (tensor<2x3xf32>, tensor<f32>) -> tensor<1x4xf32>
  %33 = stablehlo.iota dim = 1 : tensor<2x3xf32>
  %34 = stablehlo.reverse %m, dims = [1] : tensor<2x3xf32>
  %35 = stablehlo.fft %7, type = IFFT, length = [3] : (tensor<2x3xcomplex<f32>>) -> tensor<2x3xcomplex<f32>>
  %36 = stablehlo.cholesky %27, lower = true : tensor<2x2xf32>
  %37 = stablehlo.rng %s, %s, %8, distribution = NORMAL : (tensor<f32>, tensor<f32>, tensor<2xi32>) -> tensor<1x2xf32>
  %38 = stablehlo.get_dimension_size %m, dim = 1 : (tensor<2x3xf32>) -> tensor<i32>
  %39 = stablehlo.einsum %m, %m, config = "ab,ab->a" : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2xf32>
  %40 = chlo.broadcast_add %m, %s {broadcast_dimensions = array<i64>} : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xf32>
  %41 = chlo.erf %m : tensor<2x3xf32> -> tensor<2x3xf32>
  %42 = chlo.zeta %m, %m : tensor<2x3xf32>, tensor<2x3xf32> -> tensor<2x3xf32>
  %43:2 = chlo.top_k(%m, k = 1) : tensor<2x3xf32> -> (tensor<2x1xf32>, tensor<2x1xi32>)
  %44 = chlo.constant dense<1> : tensor<i32>
  return
}
