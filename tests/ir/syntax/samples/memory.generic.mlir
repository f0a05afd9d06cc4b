#map = affine_map<(d0)[s0] -> (d0 + s0)>
#map1 = affine_map<(d0, d1) -> (d1, d0)>
#map2 = affine_map<(d0, d1)[s0] -> (d0 * 2 + d1 - 1, (d0 + s0) floordiv 2)>
#map3 = affine_map<(d0) -> (-d0 + 7, 0)>
#map4 = affine_map<(d0, d1) -> (d0, d1 mod 4)>
#map5 = affine_map<(d0) -> (d0, d0)>
#map6 = affine_map<(d0) -> (d0, 1)>
#map7 = affine_map<(d0)[s0] -> (d0 + 4, s0)>
#map8 = affine_map<(d0)[s0] -> (d0 * 4 + s0)>
#map9 = affine_map<() -> (0)>
#map10 = affine_map<()[s0] -> (s0)>
#map11 = affine_map<()[s0] -> (s0, 4)>
#map12 = affine_map<(d0) -> (d0, 4)>
#map13 = affine_map<()[s0] -> (0, s0, 1)>
#map14 = affine_map<()[s0] -> (8, s0 + 1, 8)>
#map15 = affine_map<(d0) -> (d0)>
#map16 = affine_map<(d0) -> (d0 + 2)>
#map17 = affine_map<() -> (8)>
#map18 = affine_map<(d0, d1) -> (d1)>
#map19 = affine_map<(d0, d1) -> (d0, d1)>
#map20 = affine_map<(d0, d1) -> (d0)>
#set = affine_set<(d0)[s0] : (d0 - s0 >= 0, d0 mod 2 == 0)>
#set1 = affine_set<(d0) : (d0 - 1 >= 0)>
"builtin.module"() ({
  "memref.global"() <{alignment = 64 : i64, constant, initial_value = dense<[1.000000e+00, 2.000000e+00]> : tensor<2xf32>, sym_name = "table", sym_visibility = "private", type = memref<2xf32>}> : () -> ()
  "memref.global"() <{initial_value, sym_name = "blank", type = memref<2xf32>}> : () -> ()
  "memref.global"() <{sym_name = "outside", sym_visibility = "private", type = memref<2xf32>}> : () -> ()
  "func.func"() <{function_type = (memref<4x8xf32>, index, f32, tensor<4x8xf32>, i1, memref<64xi8>, memref<1xindex>) -> (), sym_name = "buffers"}> ({
  ^bb0(%arg19: memref<4x8xf32>, %arg20: index, %arg21: f32, %arg22: tensor<4x8xf32>, %arg23: i1, %arg24: memref<64xi8>, %arg25: memref<1xindex>):
    %42 = "memref.alloc"(%arg20) <{alignment = 64 : i64, operandSegmentSizes = array<i32: 1, 0>}> : (index) -> memref<?xf32>
    %43 = "memref.alloca"(%arg20) <{operandSegmentSizes = array<i32: 0, 1>}> : (index) -> memref<4xf32, #map, 3>
    %44 = "memref.load"(%arg19, %arg20, %arg20) : (memref<4x8xf32>, index, index) -> f32
    "memref.store"(%arg21, %arg19, %arg20, %arg20) <{nontemporal = true}> : (f32, memref<4x8xf32>, index, index) -> ()
    %45 = "memref.subview"(%arg19, %arg20) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>, static_offsets = array<i64: -9223372036854775808, 0>, static_sizes = array<i64: 1, 4>, static_strides = array<i64: 1, 2>}> : (memref<4x8xf32>, index) -> memref<4xf32, strided<[2], offset: ?>>
    %46 = "memref.cast"(%arg19) : (memref<4x8xf32>) -> memref<*xf32>
    %47 = "memref.collapse_shape"(%arg19) <{reassociation = [[0, 1]]}> : (memref<4x8xf32>) -> memref<32xf32>
    %48 = "memref.expand_shape"(%42, %arg20) <{reassociation = [[0, 1]], static_output_shape = array<i64: -9223372036854775808, 2>}> : (memref<?xf32>, index) -> memref<?x2xf32>
    %49 = "memref.reinterpret_cast"(%arg19, %arg20) <{operandSegmentSizes = array<i32: 1, 0, 1, 0>, static_offsets = array<i64: 0>, static_sizes = array<i64: -9223372036854775808>, static_strides = array<i64: 1>}> : (memref<4x8xf32>, index) -> memref<?xf32>
    %50:6 = "memref.extract_strided_metadata"(%arg19) : (memref<4x8xf32>) -> (memref<f32>, index, index, index, index, index)
    %51 = "memref.extract_aligned_pointer_as_index"(%arg19) : (memref<4x8xf32>) -> index
    %52 = "memref.dim"(%42, %arg20) : (memref<?xf32>, index) -> index
    %53 = "memref.rank"(%46) : (memref<*xf32>) -> index
    %54 = "memref.get_global"() <{name = @table}> : () -> memref<2xf32>
    %55 = "memref.transpose"(%arg19) <{permutation = #map1}> : (memref<4x8xf32>) -> memref<8x4xf32, strided<[1, 8]>>
    %56 = "memref.view"(%arg24, %arg20) : (memref<64xi8>, index) -> memref<4xf32>
    %57 = "memref.reshape"(%arg19, %arg25) : (memref<4x8xf32>, memref<1xindex>) -> memref<32xf32>
    %58 = "memref.realloc"(%42, %arg20) : (memref<?xf32>, index) -> memref<?xf32>
    %59 = "memref.assume_alignment"(%arg19) <{alignment = 16 : i32}> : (memref<4x8xf32>) -> memref<4x8xf32>
    %60 = "memref.atomic_rmw"(%arg21, %arg19, %arg20, %arg20) <{kind = 0 : i64}> : (f32, memref<4x8xf32>, index, index) -> f32
    %61 = "memref.memory_space_cast"(%arg19) : (memref<4x8xf32>) -> memref<4x8xf32, #gpu.address_space<workgroup>>
    %62 = "memref.alloca_scope"() ({
      "memref.alloca_scope.return"(%arg21) : (f32) -> ()
    }) : () -> f32
    "memref.copy"(%47, %57) : (memref<32xf32>, memref<32xf32>) -> ()
    "memref.dealloc"(%58) : (memref<?xf32>) -> ()
    %63 = "bufferization.to_buffer"(%arg22) <{read_only}> : (tensor<4x8xf32>) -> memref<4x8xf32>
    %64 = "bufferization.to_tensor"(%arg19) <{restrict, writable}> : (memref<4x8xf32>) -> tensor<4x8xf32>
    %65 = "bufferization.alloc_tensor"(%arg20) <{operandSegmentSizes = array<i32: 1, 0, 0>}> : (index) -> tensor<?xf32>
    %66 = "bufferization.alloc_tensor"(%arg22, %arg20) <{operandSegmentSizes = array<i32: 0, 1, 1>}> : (tensor<4x8xf32>, index) -> tensor<4x8xf32>
    %67 = "bufferization.clone"(%arg19) : (memref<4x8xf32>) -> memref<4x8xf32>
    %68 = "bufferization.dealloc"(%67, %arg23, %arg19) <{operandSegmentSizes = array<i32: 1, 1, 1>}> : (memref<4x8xf32>, i1, memref<4x8xf32>) -> i1
    "bufferization.materialize_in_destination"(%arg22, %arg19) <{writable}> : (tensor<4x8xf32>, memref<4x8xf32>) -> ()
    "bufferization.dealloc_tensor"(%65) : (tensor<?xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<8x8xf32>, index, f32) -> (), sym_name = "loops"}> ({
  ^bb0(%arg9: memref<8x8xf32>, %arg10: index, %arg11: f32):
    %32 = "affine.for"(%arg10, %arg11) <{lowerBoundMap = #map9, operandSegmentSizes = array<i32: 0, 1, 1>, step = 2 : index, upperBoundMap = #map10}> ({
    ^bb0(%arg16: index, %arg17: f32):
      "affine.for"(%arg16, %arg16, %arg10) <{lowerBoundMap = #map6, operandSegmentSizes = array<i32: 1, 2, 0>, step = 1 : index, upperBoundMap = #map7}> ({
      ^bb0(%arg18: index):
        %40 = "affine.load"(%arg9, %arg18, %arg16, %arg10) <{map = #map2}> : (memref<8x8xf32>, index, index, index) -> f32
        "affine.store"(%40, %arg9, %arg16) <{map = #map3}> : (f32, memref<8x8xf32>, index) -> ()
        %41 = "affine.vector_load"(%arg9, %arg16, %arg18) <{map = #map4}> : (memref<8x8xf32>, index, index) -> vector<2xf32>
        "affine.vector_store"(%41, %arg9, %arg16) <{map = #map5}> : (vector<2xf32>, memref<8x8xf32>, index) -> ()
        "affine.yield"() : () -> ()
      }) : (index, index, index) -> ()
      %38 = "affine.if"(%arg16, %arg10) <{condition = #set}> ({
        "affine.yield"(%arg11) : (f32) -> ()
      }, {
        "affine.yield"(%arg17) : (f32) -> ()
      }) : (index, index) -> f32
      "affine.if"(%arg16) <{condition = #set1}> ({
        %39 = "affine.apply"(%arg16, %arg10) <{map = #map8}> : (index, index) -> index
        "affine.yield"() : () -> ()
      }, {
      }) : (index) -> ()
      "affine.yield"(%38) : (f32) -> ()
    }) : (index, f32) -> f32
    %33 = "affine.min"(%arg10) <{map = #map11}> : (index) -> index
    %34 = "affine.max"(%arg10) <{map = #map12}> : (index) -> index
    %35 = "affine.parallel"(%arg10, %arg10) <{lowerBoundsGroups = dense<[1, 2]> : tensor<2xi32>, lowerBoundsMap = #map13, reductions = [0], steps = [2, 1], upperBoundsGroups = dense<[2, 1]> : tensor<2xi32>, upperBoundsMap = #map14}> ({
    ^bb0(%arg14: index, %arg15: index):
      "affine.yield"(%arg11) : (f32) -> ()
    }) : (index, index) -> f32
    "affine.parallel"() <{lowerBoundsGroups = dense<1> : tensor<1xi32>, lowerBoundsMap = #map9, reductions = [], steps = [1], upperBoundsGroups = dense<1> : tensor<1xi32>, upperBoundsMap = #map17}> ({
    ^bb0(%arg12: index):
      "affine.parallel"(%arg12, %arg12) <{lowerBoundsGroups = dense<1> : tensor<1xi32>, lowerBoundsMap = #map15, reductions = [], steps = [1], upperBoundsGroups = dense<1> : tensor<1xi32>, upperBoundsMap = #map16}> ({
      ^bb0(%arg13: index):
        "affine.yield"() : () -> ()
      }) : (index, index) -> ()
      "affine.yield"() : () -> ()
    }) : () -> ()
    %36:2 = "affine.delinearize_index"(%arg10, %arg10) <{static_basis = array<i64: 4, -9223372036854775808>}> : (index, index) -> (index, index)
    %37 = "affine.linearize_index"(%arg10, %arg10, %arg10) <{disjoint, operandSegmentSizes = array<i32: 2, 1>, static_basis = array<i64: -9223372036854775808, 4>}> : (index, index, index) -> index
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<8x8xf32>, tensor<8x8xf32>, index, f32, vector<4xf32>, vector<4x4xf32>, vector<4xi1>, vector<4xindex>, vector<2x4xi1>) -> (), sym_name = "vectors"}> ({
  ^bb0(%arg0: memref<8x8xf32>, %arg1: tensor<8x8xf32>, %arg2: index, %arg3: f32, %arg4: vector<4xf32>, %arg5: vector<4x4xf32>, %arg6: vector<4xi1>, %arg7: vector<4xindex>, %arg8: vector<2x4xi1>):
    %0 = "vector.transfer_read"(%arg0, %arg2, %arg2, %arg3) <{in_bounds = [false], operandSegmentSizes = array<i32: 1, 2, 1, 0>, permutation_map = #map18}> : (memref<8x8xf32>, index, index, f32) -> vector<4xf32>
    %1 = "vector.transfer_read"(%arg1, %arg2, %arg2, %arg3, %arg8) <{in_bounds = [true, false], operandSegmentSizes = array<i32: 1, 2, 1, 1>, permutation_map = #map1}> : (tensor<8x8xf32>, index, index, f32, vector<2x4xi1>) -> vector<4x2xf32>
    "vector.transfer_write"(%arg4, %arg0, %arg2, %arg2, %arg6) <{in_bounds = [false], operandSegmentSizes = array<i32: 1, 1, 2, 1>, permutation_map = #map18}> : (vector<4xf32>, memref<8x8xf32>, index, index, vector<4xi1>) -> ()
    %2 = "vector.transfer_write"(%arg5, %arg1, %arg2, %arg2) <{in_bounds = [true, true], operandSegmentSizes = array<i32: 1, 1, 2, 0>, permutation_map = #map19}> : (vector<4x4xf32>, tensor<8x8xf32>, index, index) -> tensor<8x8xf32>
    %3 = "vector.contract"(%arg5, %arg4, %arg4) <{indexing_maps = [#map19, #map18, #map20], iterator_types = [#vector.iterator_type<parallel>, #vector.iterator_type<reduction>], kind = #vector.kind<add>}> : (vector<4x4xf32>, vector<4xf32>, vector<4xf32>) -> vector<4xf32>
    %4 = "vector.broadcast"(%arg3) : (f32) -> vector<[4]xf32>
    %5 = "vector.extract"(%arg5, %arg2) <{static_position = array<i64: -9223372036854775808, 1>}> : (vector<4x4xf32>, index) -> f32
    %6 = "vector.insert"(%arg4, %arg5) <{static_position = array<i64: 2>}> : (vector<4xf32>, vector<4x4xf32>) -> vector<4x4xf32>
    %7 = "vector.extract_strided_slice"(%arg4) <{offsets = [1], sizes = [2], strides = [1]}> : (vector<4xf32>) -> vector<2xf32>
    %8 = "vector.insert_strided_slice"(%7, %arg4) <{offsets = [0], strides = [1]}> : (vector<2xf32>, vector<4xf32>) -> vector<4xf32>
    %9 = "vector.fma"(%arg4, %arg4, %arg4) : (vector<4xf32>, vector<4xf32>, vector<4xf32>) -> vector<4xf32>
    %10 = "vector.reduction"(%arg4, %arg3) <{fastmath = #arith.fastmath<none>, kind = #vector.kind<maxnumf>}> : (vector<4xf32>, f32) -> f32
    %11 = "vector.multi_reduction"(%arg5, %arg4) <{kind = #vector.kind<add>, reduction_dims = array<i64: 1>}> : (vector<4x4xf32>, vector<4xf32>) -> vector<4xf32>
    %12 = "vector.outerproduct"(%arg4, %arg4, %arg5) <{kind = #vector.kind<add>}> : (vector<4xf32>, vector<4xf32>, vector<4x4xf32>) -> vector<4x4xf32>
    %13 = "vector.outerproduct"(%arg4, %arg3) <{kind = #vector.kind<mul>}> : (vector<4xf32>, f32) -> vector<4xf32>
    %14 = "vector.transpose"(%arg5) <{permutation = array<i64: 1, 0>}> : (vector<4x4xf32>) -> vector<4x4xf32>
    %15 = "vector.shape_cast"(%arg5) : (vector<4x4xf32>) -> vector<16xf32>
    %16 = "vector.shuffle"(%arg4, %7) <{mask = array<i64: 0, 5, 1>}> : (vector<4xf32>, vector<2xf32>) -> vector<3xf32>
    %17 = "vector.create_mask"(%arg2) : (index) -> vector<4xi1>
    %18 = "vector.constant_mask"() <{mask_dim_sizes = array<i64: 2>}> : () -> vector<4xi1>
    %19 = "vector.mask"(%arg6, %arg4) ({
      %31 = "vector.transfer_read"(%arg0, %arg2, %arg2, %arg3) <{in_bounds = [false], operandSegmentSizes = array<i32: 1, 2, 1, 0>, permutation_map = #map18}> : (memref<8x8xf32>, index, index, f32) -> vector<4xf32>
      "vector.yield"(%31) : (vector<4xf32>) -> ()
    }) : (vector<4xi1>, vector<4xf32>) -> vector<4xf32>
    %20 = "vector.load"(%arg0, %arg2, %arg2) : (memref<8x8xf32>, index, index) -> vector<4xf32>
    "vector.store"(%arg4, %arg0, %arg2, %arg2) : (vector<4xf32>, memref<8x8xf32>, index, index) -> ()
    %21 = "vector.maskedload"(%arg0, %arg2, %arg2, %arg6, %arg4) : (memref<8x8xf32>, index, index, vector<4xi1>, vector<4xf32>) -> vector<4xf32>
    "vector.maskedstore"(%arg0, %arg2, %arg2, %arg6, %arg4) : (memref<8x8xf32>, index, index, vector<4xi1>, vector<4xf32>) -> ()
    %22 = "vector.gather"(%arg0, %arg2, %arg2, %arg7, %arg6, %arg4) : (memref<8x8xf32>, index, index, vector<4xindex>, vector<4xi1>, vector<4xf32>) -> vector<4xf32>
    "vector.scatter"(%arg0, %arg2, %arg2, %arg7, %arg6, %arg4) : (memref<8x8xf32>, index, index, vector<4xindex>, vector<4xi1>, vector<4xf32>) -> ()
    %23 = "vector.step"() : () -> vector<4xindex>
    %24 = "vector.from_elements"(%arg3, %arg3) : (f32, f32) -> vector<2xf32>
    %25:2 = "vector.to_elements"(%24) : (vector<2xf32>) -> (f32, f32)
    %26 = "vector.bitcast"(%arg4) : (vector<4xf32>) -> vector<4xi32>
    %27 = "vector.interleave"(%7, %7) : (vector<2xf32>, vector<2xf32>) -> vector<4xf32>
    %28:2 = "vector.deinterleave"(%arg4) : (vector<4xf32>) -> (vector<2xf32>, vector<2xf32>)
    %29 = "vector.type_cast"(%arg0) : (memref<8x8xf32>) -> memref<vector<8x8xf32>>
    %30 = "ub.poison"() <{value = #ub.poison}> : () -> f32
    "vector.print"(%arg3) <{punctuation = #vector.punctuation<newline>}> : (f32) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()

