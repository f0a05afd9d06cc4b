#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d0)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d2)>
#map3 = affine_map<(d0, d1, d2) -> (d2, d1)>
#map4 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map5 = affine_map<(d0, d1, d2) -> (d1, d2)>
#map6 = affine_map<(d0, d1) -> (d1)>
#map7 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1 * 2 + d4, d2 * 2 + d5, d6)>
#map8 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d4, d5, d6, d3)>
#map9 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> ()>
#map10 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1, d2, d3)>
#map11 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1 + d4, d2 + d5, d3)>
#map12 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d5)>
#map13 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2, d3)>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<4x8xf32>, tensor<8x4xf32>, tensor<4x4xf32>, tensor<4xf32>, f32, tensor<4x8xi8>, tensor<4xi64>) -> (), sym_name = "structured"}> ({
  ^bb0(%arg21: tensor<4x8xf32>, %arg22: tensor<8x4xf32>, %arg23: tensor<4x4xf32>, %arg24: tensor<4xf32>, %arg25: f32, %arg26: tensor<4x8xi8>, %arg27: tensor<4xi64>):
    %10 = "linalg.generic"(%arg21, %arg24) <{indexing_maps = [#map, #map1], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg61: f32, %arg62: f32):
      %38 = "linalg.index"() <{dim = 1 : i64}> : () -> index
      %39 = "arith.addf"(%arg61, %arg62) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%39) : (f32) -> ()
    }) {note = 1 : i64} : (tensor<4x8xf32>, tensor<4xf32>) -> tensor<4xf32>
    %11 = "linalg.matmul"(%arg21, %arg22, %arg23) <{indexing_maps = [#map2, #map3, #map4], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg58: f32, %arg59: f32, %arg60: f32):
      %36 = "arith.mulf"(%arg58, %arg59) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %37 = "arith.addf"(%arg60, %36) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%37) : (f32) -> ()
    }) : (tensor<4x8xf32>, tensor<8x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %12 = "linalg.matmul"(%arg26, %arg21, %arg23) <{cast = #linalg.type_fn<cast_unsigned>, indexing_maps = [#map2, #map5, #map4], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg55: i8, %arg56: f32, %arg57: f32):
      %33 = "arith.uitofp"(%arg55) : (i8) -> f32
      %34 = "arith.mulf"(%33, %arg56) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %35 = "arith.addf"(%arg57, %34) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%35) : (f32) -> ()
    }) : (tensor<4x8xi8>, tensor<4x8xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %13 = "linalg.contract"(%arg21, %arg22, %arg23) <{indexing_maps = [#map2, #map3, #map4], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg52: f32, %arg53: f32, %arg54: f32):
      %31 = "arith.mulf"(%arg52, %arg53) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %32 = "arith.addf"(%arg54, %31) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%32) : (f32) -> ()
    }) : (tensor<4x8xf32>, tensor<8x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %14 = "linalg.fill"(%arg25, %arg23) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg50: f32, %arg51: f32):
      "linalg.yield"(%arg50) : (f32) -> ()
    }) : (f32, tensor<4x4xf32>) -> tensor<4x4xf32>
    %15 = "linalg.elementwise"(%arg23, %arg23, %arg23) <{indexing_maps = [#map, #map, #map], kind = #linalg.elementwise_kind<sub>, operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg47: f32, %arg48: f32, %arg49: f32):
      %30 = "arith.subf"(%arg47, %arg48) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%30) : (f32) -> ()
    }) : (tensor<4x4xf32>, tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %16 = "linalg.elementwise"(%arg24, %arg23) <{indexing_maps = [#map6, #map], kind = #linalg.elementwise_kind<exp>, operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg45: f32, %arg46: f32):
      %29 = "math.exp"(%arg45) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      "linalg.yield"(%29) : (f32) -> ()
    }) : (tensor<4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %17 = "linalg.map"(%arg23, %arg23, %arg23) ({
    ^bb0(%arg42: f32, %arg43: f32, %arg44: f32):
      %28 = "arith.subf"(%arg42, %arg43) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%28) : (f32) -> ()
    }) : (tensor<4x4xf32>, tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %18 = "linalg.map"(%arg24, %arg24) ({
    ^bb0(%arg40: f32, %arg41: f32):
      %27 = "arith.addf"(%arg40, %arg40) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%27) : (f32) -> ()
    }) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %19 = "linalg.reduce"(%arg21, %arg24) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg38: f32, %arg39: f32):
      %26 = "arith.subf"(%arg39, %arg38) <{fastmath = #arith.fastmath<fast>}> : (f32, f32) -> f32
      "linalg.yield"(%26) : (f32) -> ()
    }) : (tensor<4x8xf32>, tensor<4xf32>) -> tensor<4xf32>
    %20:2 = "linalg.reduce"(%arg21, %arg26, %arg24, %arg27) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg34: f32, %arg35: i8, %arg36: f32, %arg37: i64):
      "linalg.yield"(%arg34, %arg37) : (f32, i64) -> ()
    }) : (tensor<4x8xf32>, tensor<4x8xi8>, tensor<4xf32>, tensor<4xi64>) -> (tensor<4xf32>, tensor<4xi64>)
    %21 = "linalg.transpose"(%arg21, %arg22) <{permutation = array<i64: 1, 0>}> ({
    ^bb0(%arg32: f32, %arg33: f32):
      "linalg.yield"(%arg32) : (f32) -> ()
    }) : (tensor<4x8xf32>, tensor<8x4xf32>) -> tensor<8x4xf32>
    %22 = "linalg.broadcast"(%arg24, %arg21) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg30: f32, %arg31: f32):
      "linalg.yield"(%arg30) : (f32) -> ()
    }) : (tensor<4xf32>, tensor<4x8xf32>) -> tensor<4x8xf32>
    %23 = "linalg.softmax"(%arg21, %arg21) <{dimension = 1 : i64}> : (tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<4x8xf32>
    %24 = "linalg.copy"(%arg27, %arg24) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg28: i64, %arg29: f32):
      %25 = "arith.sitofp"(%arg28) : (i64) -> f32
      "linalg.yield"(%25) : (f32) -> ()
    }) : (tensor<4xi64>, tensor<4xf32>) -> tensor<4xf32>
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<1x9x9x2xi8>, memref<3x3x2x4xi8>, memref<1x4x4x4xi32>, i32, memref<2x2xf32>, memref<1x3x3x4xi32>) -> (), sym_name = "layers"}> ({
  ^bb0(%arg5: memref<1x9x9x2xi8>, %arg6: memref<3x3x2x4xi8>, %arg7: memref<1x4x4x4xi32>, %arg8: i32, %arg9: memref<2x2xf32>, %arg10: memref<1x3x3x4xi32>):
    "linalg.conv_2d_nhwc_hwcf_q"(%arg5, %arg6, %arg8, %arg8, %arg7) <{dilations = dense<1> : tensor<2xi64>, operandSegmentSizes = array<i32: 4, 1>, strides = dense<2> : tensor<2xi64>}> ({
    ^bb0(%arg16: i8, %arg17: i8, %arg18: i32, %arg19: i32, %arg20: i32):
      %4 = "arith.extsi"(%arg16) : (i8) -> i32
      %5 = "arith.subi"(%4, %arg18) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %6 = "arith.extsi"(%arg17) : (i8) -> i32
      %7 = "arith.subi"(%6, %arg19) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %8 = "arith.muli"(%5, %7) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %9 = "arith.addi"(%arg20, %8) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%9) : (i32) -> ()
    }) {linalg.memoized_indexing_maps = [#map7, #map8, #map9, #map9, #map10]} : (memref<1x9x9x2xi8>, memref<3x3x2x4xi8>, i32, i32, memref<1x4x4x4xi32>) -> ()
    "linalg.pooling_nhwc_max_unsigned"(%arg7, %arg9, %arg10) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg13: i32, %arg14: f32, %arg15: i32):
      %3 = "arith.maxui"(%arg15, %arg13) : (i32, i32) -> i32
      "linalg.yield"(%3) : (i32) -> ()
    }) {linalg.memoized_indexing_maps = [#map11, #map12, #map13]} : (memref<1x4x4x4xi32>, memref<2x2xf32>, memref<1x3x3x4xi32>) -> ()
    "linalg.transpose"(%arg9, %arg9) <{permutation = array<i64: 1, 0>}> ({
    ^bb0(%arg11: f32, %arg12: f32):
      "linalg.yield"(%arg11) : (f32) -> ()
    }) : (memref<2x2xf32>, memref<2x2xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<7x8xf32>, tensor<2x4x2x4xf32>, tensor<?x8x?xf32>, f32, index) -> (), sym_name = "layouts"}> ({
  ^bb0(%arg0: tensor<7x8xf32>, %arg1: tensor<2x4x2x4xf32>, %arg2: tensor<?x8x?xf32>, %arg3: f32, %arg4: index):
    %0 = "linalg.pack"(%arg0, %arg1, %arg3) <{inner_dims_pos = array<i64: 0, 1>, operandSegmentSizes = array<i32: 1, 1, 1, 0>, outer_dims_perm = array<i64: 1, 0>, static_inner_tiles = array<i64: 2, 4>}> : (tensor<7x8xf32>, tensor<2x4x2x4xf32>, f32) -> tensor<2x4x2x4xf32>
    %1 = "linalg.pack"(%arg0, %arg2, %arg4) <{inner_dims_pos = array<i64: 0>, operandSegmentSizes = array<i32: 1, 1, 0, 1>, static_inner_tiles = array<i64: -9223372036854775808>}> : (tensor<7x8xf32>, tensor<?x8x?xf32>, index) -> tensor<?x8x?xf32>
    %2 = "linalg.unpack"(%arg1, %arg0) <{inner_dims_pos = array<i64: 0, 1>, outer_dims_perm = array<i64: 1, 0>, static_inner_tiles = array<i64: 2, 4>}> : (tensor<2x4x2x4xf32>, tensor<7x8xf32>) -> tensor<7x8xf32>
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()

