func.func @structured(%a: tensor<4x8xf32>, %b: tensor<8x4xf32>, %c: tensor<4x4xf32>, %v: tensor<4xf32>, %s: f32, %h: tensor<4x8xi8>, %n: tensor<4xi64>) {
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%a : tensor<4x8xf32>) outs(%v : tensor<4xf32>) attrs = {note = 1 : i64} {
  ^bb0(%in: f32, %out: f32):
    %i = linalg.index 1 : index
    %sum = arith.addf %in, %out : f32
    linalg.yield %sum : f32
  } -> tensor<4xf32>
  %1 = linalg.matmul ins(%a, %b : tensor<4x8xf32>, tensor<8x4xf32>) outs(%c : tensor<4x4xf32>) -> tensor<4x4xf32>
  %2 = linalg.matmul indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1)>] {cast = #linalg.type_fn<cast_unsigned>} ins(%h, %a : tensor<4x8xi8>, tensor<4x8xf32>) outs(%c : tensor<4x4xf32>) -> tensor<4x4xf32>
  %3 = linalg.contract indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>] ins(%a, %b : tensor<4x8xf32>, tensor<8x4xf32>) outs(%c : tensor<4x4xf32>) -> tensor<4x4xf32>
  %4 = linalg.fill ins(%s : f32) outs(%c : tensor<4x4xf32>) -> tensor<4x4xf32>
  %5 = linalg.elementwise kind=#linalg.elementwise_kind<sub> ins(%c, %c : tensor<4x4xf32>, tensor<4x4xf32>) outs(%c : tensor<4x4xf32>) -> tensor<4x4xf32>
  %6 = linalg.elementwise kind=#linalg.elementwise_kind<exp> indexing_maps = [affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0, d1)>] ins(%v : tensor<4xf32>) outs(%c : tensor<4x4xf32>) -> tensor<4x4xf32>
  %7 = linalg.map { arith.subf } ins(%c, %c : tensor<4x4xf32>, tensor<4x4xf32>) outs(%c : tensor<4x4xf32>)
  %8 = linalg.map ins(%v : tensor<4xf32>) outs(%v : tensor<4xf32>) (%in: f32, %out: f32) {
    %twice = arith.addf %in, %in : f32
    linalg.yield %twice : f32
  }
  %9 = linalg.reduce { arith.subf {fastmath = #arith.fastmath<fast>} } ins(%a : tensor<4x8xf32>) outs(%v : tensor<4xf32>) dimensions = [1]
  %10:2 = linalg.reduce ins(%a, %h : tensor<4x8xf32>, tensor<4x8xi8>) outs(%v, %n : tensor<4xf32>, tensor<4xi64>) dimensions = [1] (%x: f32, %y: i8, %p: f32, %q: i64) {
    linalg.yield %x, %q : f32, i64
  }
  %11 = linalg.transpose ins(%a : tensor<4x8xf32>) outs(%b : tensor<8x4xf32>) permutation = [1, 0]
  %12 = linalg.broadcast ins(%v : tensor<4xf32>) outs(%a : tensor<4x8xf32>) dimensions = [1]
  %13 = linalg.softmax dimension(1) ins(%a : tensor<4x8xf32>) outs(%a : tensor<4x8xf32>) -> tensor<4x8xf32>
  %14 = linalg.copy ins(%n : tensor<4xi64>) outs(%v : tensor<4xf32>) -> tensor<4xf32>
  return
}
func.func @layers(%x: memref<1x9x9x2xi8>, %w: memref<3x3x2x4xi8>, %y: memref<1x4x4x4xi32>, %z: i32, %k: memref<2x2xf32>, %p: memref<1x3x3x4xi32>) {
  linalg.conv_2d_nhwc_hwcf_q {dilations = dense<1> : tensor<2xi64>, strides = dense<2> : tensor<2xi64>} ins(%x, %w, %z, %z : memref<1x9x9x2xi8>, memref<3x3x2x4xi8>, i32, i32) outs(%y : memref<1x4x4x4xi32>)
  linalg.pooling_nhwc_max_unsigned ins(%y, %k : memref<1x4x4x4xi32>, memref<2x2xf32>) outs(%p : memref<1x3x3x4xi32>)
  linalg.transpose ins(%k : memref<2x2xf32>) outs(%k : memref<2x2xf32>) permutation = [1, 0]
  return
}
func.func @layouts(%a: tensor<7x8xf32>, %t: tensor<2x4x2x4xf32>, %d: tensor<?x8x?xf32>, %s: f32, %n: index) {
  %0 = linalg.pack %a padding_value(%s : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [2, 4] into %t : tensor<7x8xf32> -> tensor<2x4x2x4xf32>
  %1 = linalg.pack %a inner_dims_pos = [0] inner_tiles = [%n] into %d : tensor<7x8xf32> -> tensor<?x8x?xf32>
  %2 = linalg.unpack %t outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [2, 4] into %a : tensor<2x4x2x4xf32> -> tensor<7x8xf32>
  return
}
