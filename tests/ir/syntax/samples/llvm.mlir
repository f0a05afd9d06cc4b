llvm.mlir.global private constant @table(dense<1.000000e+00> : tensor<2xf32>) {addr_space = 0 : i32, alignment = 64 : i64} : !llvm.array<2 x f32>
llvm.mlir.global internal constant @word("hi") {addr_space = 0 : i32}
llvm.func @malloc(i64) -> !llvm.ptr
llvm.func @free(!llvm.ptr)
llvm.func internal @main(%p: !llvm.ptr {llvm.noalias}, %n: i64, %x: f32, %v: vector<4xf32>) -> f32 attributes {sym_visibility = "private"} {
  %0 = llvm.mlir.constant(1 : index) : i64
  %1 = llvm.mlir.poison : !llvm.struct<(ptr, i64, array<2 x i64>)>
  %2 = llvm.insertvalue %n, %1[2, 0] : !llvm.struct<(ptr, i64, array<2 x i64>)>
  %3 = llvm.extractvalue %2[0] : !llvm.struct<(ptr, i64, array<2 x i64>)>
  %4 = llvm.extractvalue %2[2] : !llvm.struct<(ptr, i64, array<2 x i64>)>
  %5 = llvm.getelementptr inbounds|nuw %p[%n, 1] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<2 x f32>
  %6 = llvm.getelementptr %p[1] : (!llvm.ptr) -> !llvm.ptr, f32
  %7 = llvm.load %5 {alignment = 4 : i64} : !llvm.ptr -> f32
  llvm.store %7, %6 : f32, !llvm.ptr
  %8 = llvm.call @malloc(%n) : (i64) -> !llvm.ptr
  llvm.call @free(%8) : (!llvm.ptr) -> ()
  %9 = llvm.alloca %0 x f32 {alignment = 16 : i64} : (i64) -> !llvm.ptr
  %10 = llvm.mlir.addressof @table : !llvm.ptr
  %11 = llvm.ptrtoint %10 : !llvm.ptr to i64
  %12 = llvm.fcmp "ogt" %x, %7 : f32
  %13 = llvm.select %12, %x, %7 : i1, f32
  %14 = llvm.intr.maximum(%x, %13) : (f32, f32) -> f32
  %15 = llvm.extractelement %v[%n : i64] : vector<4xf32>
  %16 = llvm.insertelement %x, %v[%n : i64] : vector<4xf32>
  %17 = llvm.shufflevector %v, %16 [0, 5] : vector<4xf32>
  %18 = llvm.sdiv exact %n, %0 : i64
  %19 = llvm.trunc %n : i64 to i32
  %20 = llvm.intr.stacksave : !llvm.ptr
  llvm.intr.stackrestore %20 : !llvm.ptr
  llvm.br ^bb1(%0 : i64)
^bb1(%i: i64):
  %21 = llvm.icmp "slt" %i, %n : i64
  %22 = llvm.add %i, %0 overflow<nsw, nuw> : i64
  %23 = llvm.mul %i, %0 : i64
  llvm.cond_br %21, ^bb1(%22 : i64), ^bb2
^bb2:
  %24 = llvm.fadd %x, %14 {fastmathFlags = #llvm.fastmath<fast>} : f32
  llvm.return %24 : f32
}
