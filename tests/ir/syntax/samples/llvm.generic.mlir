"builtin.module"() ({
  "llvm.mlir.global"() <{addr_space = 0 : i32, alignment = 64 : i64, constant, global_type = !llvm.array<2 x f32>, linkage = #llvm.linkage<private>, sym_name = "table", unnamed_addr = 0 : i64, value = dense<1.000000e+00> : tensor<2xf32>, visibility_ = 0 : i64}> ({
  }) : () -> ()
  "llvm.mlir.global"() <{addr_space = 0 : i32, constant, global_type = !llvm.array<2 x i8>, linkage = #llvm.linkage<internal>, sym_name = "word", unnamed_addr = 0 : i64, value = "hi", visibility_ = 0 : i64}> ({
  }) : () -> ()
  "llvm.func"() <{CConv = #llvm.cconv<ccc>, function_type = !llvm.func<ptr (i64)>, linkage = #llvm.linkage<external>, sym_name = "malloc", unnamed_addr = 0 : i64, visibility_ = 0 : i64}> ({
  }) : () -> ()
  "llvm.func"() <{CConv = #llvm.cconv<ccc>, function_type = !llvm.func<void (ptr)>, linkage = #llvm.linkage<external>, sym_name = "free", unnamed_addr = 0 : i64, visibility_ = 0 : i64}> ({
  }) : () -> ()
  "llvm.func"() <{CConv = #llvm.cconv<ccc>, arg_attrs = [{llvm.noalias}, {}, {}, {}], function_type = !llvm.func<f32 (ptr, i64, f32, vector<4xf32>)>, linkage = #llvm.linkage<internal>, sym_name = "main", sym_visibility = "private", unnamed_addr = 0 : i64, visibility_ = 0 : i64}> ({
  ^bb0(%arg0: !llvm.ptr, %arg1: i64, %arg2: f32, %arg3: vector<4xf32>):
    %0 = "llvm.mlir.constant"() <{value = 1 : index}> : () -> i64
    %1 = "llvm.mlir.poison"() : () -> !llvm.struct<(ptr, i64, array<2 x i64>)>
    %2 = "llvm.insertvalue"(%1, %arg1) <{position = array<i64: 2, 0>}> : (!llvm.struct<(ptr, i64, array<2 x i64>)>, i64) -> !llvm.struct<(ptr, i64, array<2 x i64>)>
    %3 = "llvm.extractvalue"(%2) <{position = array<i64: 0>}> : (!llvm.struct<(ptr, i64, array<2 x i64>)>) -> !llvm.ptr
    %4 = "llvm.extractvalue"(%2) <{position = array<i64: 2>}> : (!llvm.struct<(ptr, i64, array<2 x i64>)>) -> !llvm.array<2 x i64>
    %5 = "llvm.getelementptr"(%arg0, %arg1) <{elem_type = !llvm.array<2 x f32>, noWrapFlags = 7 : i32, rawConstantIndices = array<i32: -2147483648, 1>}> : (!llvm.ptr, i64) -> !llvm.ptr
    %6 = "llvm.getelementptr"(%arg0) <{elem_type = f32, noWrapFlags = 0 : i32, rawConstantIndices = array<i32: 1>}> : (!llvm.ptr) -> !llvm.ptr
    %7 = "llvm.load"(%5) <{alignment = 4 : i64, ordering = 0 : i64}> : (!llvm.ptr) -> f32
    "llvm.store"(%7, %6) <{ordering = 0 : i64}> : (f32, !llvm.ptr) -> ()
    %8 = "llvm.call"(%arg1) <{CConv = #llvm.cconv<ccc>, TailCallKind = #llvm.tailcallkind<none>, callee = @malloc, fastmathFlags = #llvm.fastmath<none>, op_bundle_sizes = array<i32>, operandSegmentSizes = array<i32: 1, 0>}> : (i64) -> !llvm.ptr
    "llvm.call"(%8) <{CConv = #llvm.cconv<ccc>, TailCallKind = #llvm.tailcallkind<none>, callee = @free, fastmathFlags = #llvm.fastmath<none>, op_bundle_sizes = array<i32>, operandSegmentSizes = array<i32: 1, 0>}> : (!llvm.ptr) -> ()
    %9 = "llvm.alloca"(%0) <{alignment = 16 : i64, elem_type = f32}> : (i64) -> !llvm.ptr
    %10 = "llvm.mlir.addressof"() <{global_name = @table}> : () -> !llvm.ptr
    %11 = "llvm.ptrtoint"(%10) : (!llvm.ptr) -> i64
    %12 = "llvm.fcmp"(%arg2, %7) <{fastmathFlags = #llvm.fastmath<none>, predicate = 2 : i64}> : (f32, f32) -> i1
    %13 = "llvm.select"(%12, %arg2, %7) <{fastmathFlags = #llvm.fastmath<none>}> : (i1, f32, f32) -> f32
    %14 = "llvm.intr.maximum"(%arg2, %13) <{fastmathFlags = #llvm.fastmath<none>}> : (f32, f32) -> f32
    %15 = "llvm.extractelement"(%arg3, %arg1) : (vector<4xf32>, i64) -> f32
    %16 = "llvm.insertelement"(%arg3, %arg2, %arg1) : (vector<4xf32>, f32, i64) -> vector<4xf32>
    %17 = "llvm.shufflevector"(%arg3, %16) <{mask = array<i32: 0, 5>}> : (vector<4xf32>, vector<4xf32>) -> vector<2xf32>
    %18 = "llvm.sdiv"(%arg1, %0) <{isExact}> : (i64, i64) -> i64
    %19 = "llvm.trunc"(%arg1) <{overflowFlags = 0 : i32}> : (i64) -> i32
    %20 = "llvm.intr.stacksave"() : () -> !llvm.ptr
    "llvm.intr.stackrestore"(%20) : (!llvm.ptr) -> ()
    "llvm.br"(%0)[^bb1] : (i64) -> ()
  ^bb1(%21: i64):  // 2 preds: ^bb0, ^bb1
    %22 = "llvm.icmp"(%21, %arg1) <{predicate = 2 : i64}> : (i64, i64) -> i1
    %23 = "llvm.add"(%21, %0) <{overflowFlags = 3 : i32}> : (i64, i64) -> i64
    %24 = "llvm.mul"(%21, %0) <{overflowFlags = 0 : i32}> : (i64, i64) -> i64
    "llvm.cond_br"(%22, %23)[^bb1, ^bb2] <{operandSegmentSizes = array<i32: 1, 1, 0>}> : (i1, i64) -> ()
  ^bb2:  // pred: ^bb1
    %25 = "llvm.fadd"(%arg2, %14) <{fastmathFlags = #llvm.fastmath<fast>}> : (f32, f32) -> f32
    "llvm.return"(%25) : (f32) -> ()
  }) : () -> ()
}) : () -> ()

