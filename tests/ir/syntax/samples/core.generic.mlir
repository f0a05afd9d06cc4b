"builtin.module"() ({
  "func.func"() <{function_type = (f32) -> f32, sym_name = "callee", sym_visibility = "private"}> ({
  }) : () -> ()
  "func.func"() <{function_type = (f32, i32, i1, tensor<4xf32>, vector<4xi32>) -> (), sym_name = "scalars"}> ({
  ^bb0(%arg31: f32, %arg32: i32, %arg33: i1, %arg34: tensor<4xf32>, %arg35: vector<4xi32>):
    %46 = "arith.addf"(%arg31, %arg31) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
    %47 = "arith.addi"(%arg32, %arg32) <{overflowFlags = #arith.overflow<nsw>}> : (i32, i32) -> i32
    %48 = "arith.cmpf"(%arg34, %arg34) <{fastmath = #arith.fastmath<fast>, predicate = 4 : i64}> : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
    %49 = "arith.cmpi"(%arg35, %arg35) <{predicate = 9 : i64}> : (vector<4xi32>, vector<4xi32>) -> vector<4xi1>
    %50 = "arith.extf"(%arg31) : (f32) -> f64
    %51 = "arith.truncf"(%arg31) <{roundingmode = 3 : i32}> : (f32) -> f16
    %52 = "arith.trunci"(%arg32) <{overflowFlags = #arith.overflow<none>}> : (i32) -> i8
    %53 = "arith.divsi"(%arg32, %arg32) <{isExact}> : (i32, i32) -> i32
    %54 = "arith.select"(%arg33, %arg31, %arg31) : (i1, f32, f32) -> f32
    %55 = "arith.select"(%48, %arg34, %arg34) : (tensor<4xi1>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %56:2 = "arith.addui_extended"(%arg32, %arg32) : (i32, i32) -> (i32, i1)
    %57:2 = "arith.mulsi_extended"(%arg32, %arg32) : (i32, i32) -> (i32, i32)
    %58 = "arith.constant"() <{value = true}> {note = "x"} : () -> i1
    %59 = "arith.index_cast"(%arg32) : (i32) -> index
    %60 = "math.exp"(%arg31) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
    %61 = "math.isnan"(%arg34) <{fastmath = #arith.fastmath<none>}> : (tensor<4xf32>) -> tensor<4xi1>
    %62 = "math.fpowi"(%arg31, %arg32) <{fastmath = #arith.fastmath<none>}> : (f32, i32) -> f32
    %63 = "math.clampf"(%arg31, %arg31, %arg31) <{fastmath = #arith.fastmath<none>}> : (f32, f32, f32) -> f32
    %64 = "math.fma"(%arg31, %arg31, %arg31) <{fastmath = #arith.fastmath<none>}> : (f32, f32, f32) -> f32
    %65 = "math.ctpop"(%arg32) : (i32) -> i32
    %66 = "func.call"(%arg31) <{callee = @callee}> : (f32) -> f32
    %67 = "func.constant"() <{value = @callee}> : () -> ((f32) -> f32)
    %68 = "func.call_indirect"(%67, %arg31) : ((f32) -> f32, f32) -> f32
    %69:2 = "builtin.unrealized_conversion_cast"(%arg31) : (f32) -> (i32, i8)
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (f32, index, tensor<?x4xf32>, tensor<2xindex>, tensor<3x1xindex>) -> (), sym_name = "tensors"}> ({
  ^bb0(%arg23: f32, %arg24: index, %arg25: tensor<?x4xf32>, %arg26: tensor<2xindex>, %arg27: tensor<3x1xindex>):
    %27 = "tensor.extract_slice"(%arg25, %arg24) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>, static_offsets = array<i64: 0, -9223372036854775808>, static_sizes = array<i64: 1, 2>, static_strides = array<i64: 1, 1>}> : (tensor<?x4xf32>, index) -> tensor<1x2xf32>
    %28 = "tensor.insert_slice"(%27, %arg25, %arg24) <{operandSegmentSizes = array<i32: 1, 1, 1, 0, 0>, static_offsets = array<i64: 0, -9223372036854775808>, static_sizes = array<i64: 1, 2>, static_strides = array<i64: 1, 1>}> : (tensor<1x2xf32>, tensor<?x4xf32>, index) -> tensor<?x4xf32>
    %29 = "tensor.collapse_shape"(%arg25) <{reassociation = [[0, 1]]}> : (tensor<?x4xf32>) -> tensor<?xf32>
    %30 = "tensor.expand_shape"(%29, %arg24) <{reassociation = [[0, 1]], static_output_shape = array<i64: -9223372036854775808, 4>}> : (tensor<?xf32>, index) -> tensor<?x4xf32>
    %31 = "tensor.pad"(%arg25, %arg24) <{nofold, operandSegmentSizes = array<i32: 1, 1, 0>, static_high = array<i64: 0, 0>, static_low = array<i64: 1, -9223372036854775808>}> ({
    ^bb0(%arg29: index, %arg30: index):
      "tensor.yield"(%arg23) : (f32) -> ()
    }) : (tensor<?x4xf32>, index) -> tensor<?x?xf32>
    %32 = "tensor.concat"(%arg25, %arg25) <{dim = 0 : i64}> : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
    %33 = "tensor.cast"(%arg25) : (tensor<?x4xf32>) -> tensor<*xf32>
    %34 = "tensor.dim"(%arg25, %arg24) : (tensor<?x4xf32>, index) -> index
    %35 = "tensor.empty"(%arg24) : (index) -> tensor<?xf32>
    %36 = "tensor.extract"(%arg25, %arg24, %arg24) : (tensor<?x4xf32>, index, index) -> f32
    %37 = "tensor.insert"(%arg23, %arg25, %arg24, %arg24) : (f32, tensor<?x4xf32>, index, index) -> tensor<?x4xf32>
    %38 = "tensor.from_elements"(%arg23, %arg23) : (f32, f32) -> tensor<2xf32>
    %39 = "tensor.generate"(%arg24) ({
    ^bb0(%arg28: index):
      "tensor.yield"(%arg23) : (f32) -> ()
    }) : (index) -> tensor<?xf32>
    %40 = "tensor.rank"(%33) : (tensor<*xf32>) -> index
    %41 = "tensor.reshape"(%arg25, %arg26) : (tensor<?x4xf32>, tensor<2xindex>) -> tensor<?x?xf32>
    %42 = "tensor.splat"(%arg23, %arg24) : (f32, index) -> tensor<?xf32>
    %43 = "tensor.splat"(%arg23) : (f32) -> tensor<2xf32>
    %44 = "tensor.gather"(%38, %arg27) <{gather_dims = array<i64: 0>, unique}> : (tensor<2xf32>, tensor<3x1xindex>) -> tensor<3x1xf32>
    %45 = "tensor.scatter"(%44, %38, %arg27) <{scatter_dims = array<i64: 0>, unique}> : (tensor<3x1xf32>, tensor<2xf32>, tensor<3x1xindex>) -> tensor<2xf32>
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (i1, index, tensor<?x4xf32>, !shape.shape) -> (), sym_name = "shapes"}> ({
  ^bb0(%arg16: i1, %arg17: index, %arg18: tensor<?x4xf32>, %arg19: !shape.shape):
    %9 = "shape.const_shape"() <{shape = dense<[2, 3]> : tensor<2xindex>}> : () -> tensor<2xindex>
    %10 = "shape.const_size"() <{value = 3 : index}> : () -> !shape.size
    %11 = "shape.const_witness"() <{passing = true}> : () -> !shape.witness
    %12 = "shape.cstr_require"(%arg16) <{msg = "must hold"}> : (i1) -> !shape.witness
    %13 = "shape.shape_of"(%arg18) : (tensor<?x4xf32>) -> tensor<2xindex>
    %14 = "shape.broadcast"(%9, %13) <{error = "x"}> : (tensor<2xindex>, tensor<2xindex>) -> tensor<2xindex>
    %15 = "shape.meet"(%arg19, %arg19) <{error = "x"}> : (!shape.shape, !shape.shape) -> !shape.shape
    %16 = "shape.with_shape"(%arg18, %arg19) : (tensor<?x4xf32>, !shape.shape) -> !shape.value_shape
    %17 = "shape.value_of"(%16) : (!shape.value_shape) -> tensor<?x4xf32>
    %18 = "shape.from_extents"(%arg17, %arg17) : (index, index) -> !shape.shape
    %19 = "shape.cstr_broadcastable"(%9, %13) : (tensor<2xindex>, tensor<2xindex>) -> !shape.witness
    %20 = "shape.assuming_all"(%11, %12, %19) : (!shape.witness, !shape.witness, !shape.witness) -> !shape.witness
    %21 = "shape.assuming"(%20) ({
      "shape.assuming_yield"(%arg17) : (index) -> ()
    }) : (!shape.witness) -> index
    "shape.assuming"(%20) ({
      "shape.assuming_yield"() : () -> ()
    }) : (!shape.witness) -> ()
    %22 = "shape.shape_eq"(%9, %13) : (tensor<2xindex>, tensor<2xindex>) -> i1
    %23 = "shape.index_to_size"(%arg17) : (index) -> !shape.size
    %24 = "shape.size_to_index"(%23) : (!shape.size) -> index
    %25 = "shape.reduce"(%arg19, %10) ({
    ^bb0(%arg20: index, %arg21: !shape.size, %arg22: !shape.size):
      %26 = "shape.mul"(%arg21, %arg22) : (!shape.size, !shape.size) -> !shape.size
      "shape.yield"(%26) : (!shape.size) -> ()
    }) : (!shape.shape, !shape.size) -> !shape.size
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (f32, i32, i1, index, tensor<?xf32>) -> (), sym_name = "control"}> ({
  ^bb0(%arg0: f32, %arg1: i32, %arg2: i1, %arg3: index, %arg4: tensor<?xf32>):
    "scf.if"(%arg2) ({
      "scf.yield"() : () -> ()
    }, {
    }) : (i1) -> ()
    %0 = "scf.if"(%arg2) ({
      "scf.yield"(%arg0) : (f32) -> ()
    }, {
      "scf.yield"(%arg0) : (f32) -> ()
    }) : (i1) -> f32
    "scf.for"(%arg1, %arg1, %arg1) <{unsignedCmp}> ({
    ^bb0(%arg15: i32):
      "scf.yield"() : () -> ()
    }) : (i32, i32, i32) -> ()
    %1 = "scf.for"(%arg3, %arg3, %arg3, %arg0) ({
    ^bb0(%arg13: index, %arg14: f32):
      "scf.yield"(%arg14) : (f32) -> ()
    }) {note} : (index, index, index, f32) -> f32
    %2 = "scf.while"(%arg0) ({
    ^bb0(%arg12: f32):
      "scf.condition"(%arg2, %arg1) : (i1, i32) -> ()
    }, {
    ^bb0(%arg11: i32):
      "scf.yield"(%arg0) : (f32) -> ()
    }) : (f32) -> i32
    %3 = "scf.parallel"(%arg3, %arg3, %arg3, %arg0) <{operandSegmentSizes = array<i32: 1, 1, 1, 1>}> ({
    ^bb0(%arg8: index):
      "scf.reduce"(%arg0) ({
      ^bb0(%arg9: f32, %arg10: f32):
        "scf.reduce.return"(%arg9) : (f32) -> ()
      }) : (f32) -> ()
    }) : (index, index, index, f32) -> f32
    %4 = "scf.forall"(%arg3, %arg4) <{operandSegmentSizes = array<i32: 0, 1, 0, 1>, staticLowerBound = array<i64: 0, 0>, staticStep = array<i64: 1, 1>, staticUpperBound = array<i64: -9223372036854775808, 4>}> ({
    ^bb0(%arg5: index, %arg6: index, %arg7: tensor<?xf32>):
      "scf.forall.in_parallel"() ({
        "tensor.parallel_insert_slice"(%arg4, %arg7, %arg5, %arg3) <{operandSegmentSizes = array<i32: 1, 1, 1, 1, 0>, static_offsets = array<i64: -9223372036854775808>, static_sizes = array<i64: -9223372036854775808>, static_strides = array<i64: 1>}> : (tensor<?xf32>, tensor<?xf32>, index, index) -> ()
      }) : () -> ()
    }) : (index, tensor<?xf32>) -> tensor<?xf32>
    %5 = "scf.index_switch"(%arg3) <{cases = array<i64: 2>}> ({
      "scf.yield"(%arg0) : (f32) -> ()
    }, {
      "scf.yield"(%0) : (f32) -> ()
    }) : (index) -> f32
    %6 = "scf.execute_region"() ({
      "scf.yield"(%arg0) : (f32) -> ()
    }) : () -> f32
    "cf.assert"(%arg2) <{msg = "must hold"}> : (i1) -> ()
    "cf.cond_br"(%arg2, %arg0)[^bb1, ^bb2] <{branch_weights = array<i32: 1, 2>, operandSegmentSizes = array<i32: 1, 1, 0>}> : (i1, f32) -> ()
  ^bb1(%7: f32):  // 2 preds: ^bb0, ^bb1
    "cf.switch"(%arg1, %arg0)[^bb2, ^bb1, ^bb2] <{case_operand_segments = array<i32: 1, 0>, case_values = dense<[4, 5]> : vector<2xi32>, operandSegmentSizes = array<i32: 1, 0, 1>}> : (i32, f32) -> ()
  ^bb2:  // 3 preds: ^bb0, ^bb1, ^bb1
    "cf.br"(%arg1)[^bb3] : (i32) -> ()
  ^bb3(%8: i32):  // pred: ^bb2
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()

