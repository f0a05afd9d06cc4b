func.func private @callee(f32) -> f32
func.func @scalars(%a: f32, %i: i32, %c: i1, %t: tensor<4xf32>, %v: vector<4xi32>) {
  %0 = arith.addf %a, %a : f32
  %1 = arith.addi %i, %i overflow<nsw> : i32
  %2 = arith.cmpf olt, %t, %t fastmath<fast> : tensor<4xf32>
  %3 = arith.cmpi uge, %v, %v : vector<4xi32>
  %4 = arith.extf %a : f32 to f64
  %5 = arith.truncf %a toward_zero : f32 to f16
  %6 = arith.trunci %i : i32 to i8
  %7 = arith.divsi %i, %i exact : i32
  %8 = arith.select %c, %a, %a : f32
  %9 = arith.select %2, %t, %t : tensor<4xi1>, tensor<4xf32>
  %10:2 = arith.addui_extended %i, %i : i32, i1
  %11:2 = arith.mulsi_extended %i, %i : i32
  %12 = arith.constant {note = "x"} true
  %13 = arith.index_cast %i : i32 to index
  %14 = math.exp %a : f32
  %15 = math.isnan %t : tensor<4xf32>
  %16 = math.fpowi %a, %i : f32, i32
  %17 = math.clampf %a to [%a, %a] : f32
  %18 = math.fma %a, %a, %a : f32
  %19 = math.ctpop %i : i32
  %20 = call @callee(%a) : (f32) -> f32
  %21 = constant @callee : (f32) -> f32
  %22 = func.call_indirect %21(%a) : (f32) -> f32
  %23:2 = builtin.unrealized_conversion_cast %a : f32 to i32, i8
  return
}
func.func @tensors(%a: f32, %n: index, %t: tensor<?x4xf32>, %s: tensor<2xindex>, %j: tensor<3x1xindex>) {
  %0 = tensor.extract_slice %t[0, %n] [1, 2] [1, 1] : tensor<?x4xf32> to tensor<1x2xf32>
  %1 = tensor.insert_slice %0 into %t[0, %n] [1, 2] [1, 1] : tensor<1x2xf32> into tensor<?x4xf32>
  %2 = tensor.collapse_shape %t [[0, 1]] : tensor<?x4xf32> into tensor<?xf32>
  %3 = tensor.expand_shape %2 [[0, 1]] output_shape [%n, 4] : tensor<?xf32> into tensor<?x4xf32>
  %4 = tensor.pad %t nofold low[1, %n] high[0, 0] {
  ^bb0(%x: index, %y: index):
    tensor.yield %a : f32
  } : tensor<?x4xf32> to tensor<?x?xf32>
  %5 = tensor.concat dim(0) %t, %t : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
  %6 = tensor.cast %t : tensor<?x4xf32> to tensor<*xf32>
  %7 = tensor.dim %t, %n : tensor<?x4xf32>
  %8 = tensor.empty(%n) : tensor<?xf32>
  %9 = tensor.extract %t[%n, %n] : tensor<?x4xf32>
  %10 = tensor.insert %a into %t[%n, %n] : tensor<?x4xf32>
  %11 = tensor.from_elements %a, %a : tensor<2xf32>
  %12 = tensor.generate %n {
  ^bb0(%x: index):
    tensor.yield %a : f32
  } : tensor<?xf32>
  %13 = tensor.rank %6 : tensor<*xf32>
  %14 = tensor.reshape %t(%s) : (tensor<?x4xf32>, tensor<2xindex>) -> tensor<?x?xf32>
  %15 = tensor.splat %a[%n] : tensor<?xf32>
  %16 = tensor.splat %a : tensor<2xf32>
  %17 = tensor.gather %11[%j] gather_dims([0]) unique : (tensor<2xf32>, tensor<3x1xindex>) -> tensor<3x1xf32>
  %18 = tensor.scatter %17 into %11[%j] scatter_dims([0]) unique : (tensor<3x1xf32>, tensor<2xf32>, tensor<3x1xindex>) -> tensor<2xf32>
  return
}
func.func @shapes(%c: i1, %n: index, %t: tensor<?x4xf32>, %h: !shape.shape) {
  %0 = shape.const_shape [2, 3] : tensor<2xindex>
  %1 = shape.const_size 3
  %2 = shape.const_witness true
  %3 = shape.cstr_require %c, "must hold"
  %4 = shape.shape_of %t : tensor<?x4xf32> -> tensor<2xindex>
  %5 = shape.broadcast %0, %4 {error = "x"} : tensor<2xindex>, tensor<2xindex> -> tensor<2xindex>
  %6 = shape.meet %h, %h, error = "x" : !shape.shape, !shape.shape -> !shape.shape
  %7 = shape.with_shape %t, %h : tensor<?x4xf32>, !shape.shape
  %8 = shape.value_of %7 : tensor<?x4xf32>
  %9 = shape.from_extents %n, %n : index, index
  %10 = shape.cstr_broadcastable %0, %4 : tensor<2xindex>, tensor<2xindex>
  %11 = shape.assuming_all %2, %3, %10
  %12 = shape.assuming %11 -> (index) {
    shape.assuming_yield %n : index
  }
  shape.assuming %11 {
  }
  %13 = shape.shape_eq %0, %4 : tensor<2xindex>, tensor<2xindex>
  %14 = shape.index_to_size %n
  %15 = shape.size_to_index %14 : !shape.size
  %16 = shape.reduce(%h, %1) : !shape.shape -> !shape.size {
  ^bb0(%i: index, %extent: !shape.size, %product: !shape.size):
    %17 = shape.mul %extent, %product : !shape.size, !shape.size -> !shape.size
    shape.yield %17 : !shape.size
  }
  return
}
func.func @control(%a: f32, %i: i32, %c: i1, %n: index, %t: tensor<?xf32>) {
  scf.if %c {
  }
  %0 = scf.if %c -> (f32) {
    scf.yield %a : f32
  } else {
    scf.yield %a : f32
  }
  scf.for unsigned %k = %i to %i step %i : i32 {
  }
  %1 = scf.for %k = %n to %n step %n iter_args(%sum = %a) -> (f32) {
    scf.yield %sum : f32
  } {note}
  %2 = scf.while (%x = %a) : (f32) -> i32 {
    scf.condition(%c) %i : i32
  } do {
  ^bb0(%y: i32):
    scf.yield %a : f32
  }
  %3 = scf.parallel (%p) = (%n) to (%n) step (%n) init (%a) -> f32 {
    scf.reduce(%a : f32) {
    ^bb0(%x: f32, %y: f32):
      scf.reduce.return %x : f32
    }
  }
  %4 = scf.forall (%p, %q) in (%n, 4) shared_outs(%out = %t) -> (tensor<?xf32>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %t into %out[%p] [%n] [1] : tensor<?xf32> into tensor<?xf32>
    }
  }
  %5 = scf.index_switch %n -> f32
  case 2 {
    scf.yield %0 : f32
  }
  default {
    scf.yield %a : f32
  }
  %6 = scf.execute_region -> f32 {
    scf.yield %a : f32
  }
  cf.assert %c, "must hold"
  cf.cond_br %c weights([1, 2]), ^again(%a : f32), ^next
^again(%z: f32):
  cf.switch %i : i32, [
    default: ^next,
    4: ^again(%a : f32),
    5: ^next
  ]
^next:
  cf.br ^last(%i : i32)
^last(%w: i32):
  return
}
