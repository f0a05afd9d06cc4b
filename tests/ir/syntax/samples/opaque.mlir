func.func @main(%buffer: memref<?xf32>, %chain: !rt.chain, %n: index) -> f32 {
  %0 = rt.dim %buffer, %n : memref<?xf32>
  %1 = rt.cast %buffer : memref<?xf32> to memref<*xf32>
  %2, %3 = rt.execute(%chain) key(0) "tf.Add"(%0, %0) {T = f32, text = "%n }"} : 1 loc("execute")
  %4 = rt.run @f(%2) : (!rt.chain) -> tensor<2xf32>
  %5 = rt.for %i = 0 to %n iter_args(%sum = %3) -> (f32) {
    %6 = rt.load %buffer[%i] : memref<?xf32>
    %7 = arith.addf %sum, %6 : f32
    rt.yield %7 : f32
  }
  rt.generic {iterator_types = ["parallel"]}
    ins(%buffer : memref<?xf32>)
    outs(%buffer : memref<?xf32>) {
  ^bb0(%x: f32, %y: f32):
    rt.yield %x : f32
  }
  rt.jump ^last(%5 : f32)
^last(%result: f32):
  return %result : f32
}
rt.func @declared(%x: i32) pure -> i32
rt.func @defined(%x: i32) pure -> i32 attributes {rt.inline} {
  %0 = Negate(%x) : i32
  return(%0) : i32
}
