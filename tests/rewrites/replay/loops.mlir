// Loops of several kinds, for mlir-opt's pipelines to work on.
#same = affine_map<(a, b) -> (a, b)>
#turned = affine_map<(a, b) -> (b, a)>
func.func private @scale(%x: f32) -> f32 {
  %two = arith.constant 2.0 : f32
  %y = arith.mulf %x, %two : f32
  return %y : f32
}
func.func @fill(%m: memref<64xf32>, %v: f32, %flag: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c8 step %c1 {
    scf.for %j = %c0 to %c8 step %c3 {
      %row = arith.muli %i, %c8 : index
      %again = arith.muli %i, %c8 : index
      %at = arith.addi %row, %j : index
      %square = arith.mulf %v, %v : f32
      %w = scf.if %flag -> (f32) {
        %s = func.call @scale(%square) : (f32) -> f32
        scf.yield %s : f32
      } else {
        %s = memref.load %m[%again] : memref<64xf32>
        scf.yield %s : f32
      }
      memref.store %w, %m[%at] : memref<64xf32>
    }
  }
  return
}
func.func @sum(%n: index, %x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %unused = %x) -> (f32, f32) {
    %t = scf.while (%b = %a) : (f32) -> f32 {
      %limit = arith.addf %x, %x : f32
      %more = arith.cmpf olt, %b, %limit : f32
      scf.condition(%more) %b : f32
    } do {
    ^bb0(%b: f32):
      %c = func.call @scale(%b) : (f32) -> f32
      scf.yield %c : f32
    }
    scf.yield %t, %unused : f32, f32
  }
  return %r#0 : f32
}
func.func @product(%a: memref<4x4xf32>, %b: memref<4x4xf32>, %out: memref<4x4xf32>, %v: f32) {
  %tmp = memref.alloc() : memref<4x4xf32>
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 4 {
      %x = affine.load %a[%i, %j] : memref<4x4xf32>
      %square = arith.mulf %v, %v : f32
      %y = arith.addf %x, %square : f32
      affine.store %y, %tmp[%i, %j] : memref<4x4xf32>
    }
  }
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 4 {
      %x = affine.load %tmp[%i, %j] : memref<4x4xf32>
      affine.store %x, %b[%j, %i] : memref<4x4xf32>
    }
  }
  linalg.generic {indexing_maps = [#turned, #same], iterator_types = ["parallel", "parallel"]}
      ins(%b : memref<4x4xf32>) outs(%out : memref<4x4xf32>) {
  ^bb0(%x: f32, %y: f32):
    %z = arith.addf %x, %y : f32
    linalg.yield %z : f32
  }
  return
}
