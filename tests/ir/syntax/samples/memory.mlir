memref.global "private" constant @table : memref<2xf32> = dense<[1.000000e+00, 2.000000e+00]> {alignment = 64 : i64}
memref.global @blank : memref<2xf32> = uninitialized
memref.global "private" @outside : memref<2xf32>
func.func @buffers(%m: memref<4x8xf32>, %i: index, %s: f32, %t: tensor<4x8xf32>, %c: i1, %bytes: memref<64xi8>, %shape: memref<1xindex>) {
  %0 = memref.alloc(%i) {alignment = 64 : i64} : memref<?xf32>
  %1 = memref.alloca()[%i] : memref<4xf32, affine_map<(d0)[s0] -> (d0 + s0)>, 3>
  %2 = memref.load %m[%i, %i] : memref<4x8xf32>
  memref.store %s, %m[%i, %i] {nontemporal = true} : memref<4x8xf32>
  %3 = memref.subview %m[%i, 0] [1, 4] [1, 2] : memref<4x8xf32> to memref<4xf32, strided<[2], offset: ?>>
  %4 = memref.cast %m : memref<4x8xf32> to memref<*xf32>
  %5 = memref.collapse_shape %m [[0, 1]] : memref<4x8xf32> into memref<32xf32>
  %6 = memref.expand_shape %0 [[0, 1]] output_shape [%i, 2] : memref<?xf32> into memref<?x2xf32>
  %7 = memref.reinterpret_cast %m to offset: [0], sizes: [%i], strides: [1] : memref<4x8xf32> to memref<?xf32>
  %8:6 = memref.extract_strided_metadata %m : memref<4x8xf32> -> memref<f32>, index, index, index, index, index
  %9 = memref.extract_aligned_pointer_as_index %m : memref<4x8xf32> -> index
  %10 = memref.dim %0, %i : memref<?xf32>
  %11 = memref.rank %4 : memref<*xf32>
  %12 = memref.get_global @table : memref<2xf32>
  %13 = memref.transpose %m (d0, d1) -> (d1, d0) : memref<4x8xf32> to memref<8x4xf32, strided<[1, 8]>>
  %14 = memref.view %bytes[%i][] : memref<64xi8> to memref<4xf32>
  %15 = memref.reshape %m(%shape) : (memref<4x8xf32>, memref<1xindex>) -> memref<32xf32>
  %16 = memref.realloc %0(%i) : memref<?xf32> to memref<?xf32>
  %17 = memref.assume_alignment %m, 16 : memref<4x8xf32>
  %18 = memref.atomic_rmw addf %s, %m[%i, %i] : (f32, memref<4x8xf32>) -> f32
  %19 = memref.memory_space_cast %m : memref<4x8xf32> to memref<4x8xf32, #gpu.address_space<workgroup>>
  %20 = memref.alloca_scope -> (f32) {
    memref.alloca_scope.return %s : f32
  }
  memref.copy %5, %15 : memref<32xf32> to memref<32xf32>
  memref.dealloc %16 : memref<?xf32>
  %21 = bufferization.to_buffer %t read_only : tensor<4x8xf32> to memref<4x8xf32>
  %22 = bufferization.to_tensor %m restrict writable : memref<4x8xf32> to tensor<4x8xf32>
  %23 = bufferization.alloc_tensor(%i) : tensor<?xf32>
  %24 = bufferization.alloc_tensor() copy(%t) size_hint=%i : tensor<4x8xf32>
  %25 = bufferization.clone %m : memref<4x8xf32> to memref<4x8xf32>
  %26 = bufferization.dealloc (%25 : memref<4x8xf32>) if (%c) retain (%m : memref<4x8xf32>)
  bufferization.materialize_in_destination %t in writable %m : (tensor<4x8xf32>, memref<4x8xf32>) -> ()
  bufferization.dealloc_tensor %23 : tensor<?xf32>
  return
}
func.func @loops(%m: memref<8x8xf32>, %n: index, %s: f32) {
  %0 = affine.for %i = 0 to %n step 2 iter_args(%sum = %s) -> (f32) {
    affine.for %j = max affine_map<(d0) -> (d0, 1)>(%i) to min affine_map<(d0)[s0] -> (d0 + 4, s0)>(%i)[%n] {
      %1 = affine.load %m[%j * 2 + %i - 1, (%j + symbol(%n)) floordiv 2] : memref<8x8xf32>
      affine.store %1, %m[-%i + 7, 0] : memref<8x8xf32>
      %2 = affine.vector_load %m[%i, %j mod 4] : memref<8x8xf32>, vector<2xf32>
      affine.vector_store %2, %m[%i, %i] : memref<8x8xf32>, vector<2xf32>
    }
    %3 = affine.if affine_set<(d0)[s0] : (d0 - s0 >= 0, d0 mod 2 == 0)>(%i)[%n] -> f32 {
      affine.yield %s : f32
    } else {
      affine.yield %sum : f32
    }
    affine.if affine_set<(d0) : (d0 - 1 >= 0)>(%i) {
      %4 = affine.apply affine_map<(d0)[s0] -> (d0 * 4 + s0)>(%i)[%n]
    }
    affine.yield %3 : f32
  }
  %5 = affine.min affine_map<()[s0] -> (s0, 4)>()[%n]
  %6 = affine.max affine_map<(d0) -> (d0, 4)>(%n)
  %7 = affine.parallel (%i, %j) = (0, max(symbol(%n), 1)) to (min(8, symbol(%n) + 1), 8) step (2, 1) reduce ("addf") -> (f32) {
    affine.yield %s : f32
  }
  affine.parallel (%i) = (0) to (8) {
    affine.parallel (%j) = (%i) to (%i + 2) {
    }
  }
  %8:2 = affine.delinearize_index %n into (4, %n) : index, index
  %9 = affine.linearize_index disjoint [%n, %n] by (%n, 4) : index
  return
}
func.func @vectors(%m: memref<8x8xf32>, %t: tensor<8x8xf32>, %i: index, %s: f32, %v: vector<4xf32>, %w: vector<4x4xf32>, %k: vector<4xi1>, %at: vector<4xindex>, %some: vector<2x4xi1>) {
  %0 = vector.transfer_read %m[%i, %i], %s : memref<8x8xf32>, vector<4xf32>
  %1 = vector.transfer_read %t[%i, %i], %s, %some {in_bounds = [true, false], permutation_map = affine_map<(d0, d1) -> (d1, d0)>} : tensor<8x8xf32>, vector<4x2xf32>
  vector.transfer_write %v, %m[%i, %i], %k : vector<4xf32>, memref<8x8xf32>
  %2 = vector.transfer_write %w, %t[%i, %i] {in_bounds = [true, true]} : vector<4x4xf32>, tensor<8x8xf32>
  %3 = vector.contract {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"], kind = #vector.kind<add>} %w, %v, %v : vector<4x4xf32>, vector<4xf32> into vector<4xf32>
  %4 = vector.broadcast %s : f32 to vector<[4]xf32>
  %5 = vector.extract %w[%i, 1] : f32 from vector<4x4xf32>
  %6 = vector.insert %v, %w[2] : vector<4xf32> into vector<4x4xf32>
  %7 = vector.extract_strided_slice %v {offsets = [1], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>
  %8 = vector.insert_strided_slice %7, %v {offsets = [0], strides = [1]} : vector<2xf32> into vector<4xf32>
  %9 = vector.fma %v, %v, %v : vector<4xf32>
  %10 = vector.reduction <maxnumf>, %v, %s : vector<4xf32> into f32
  %11 = vector.multi_reduction <add>, %w, %v [1] : vector<4x4xf32> to vector<4xf32>
  %12 = vector.outerproduct %v, %v, %w : vector<4xf32>, vector<4xf32>
  %13 = vector.outerproduct %v, %s {kind = #vector.kind<mul>} : vector<4xf32>, f32
  %14 = vector.transpose %w, [1, 0] : vector<4x4xf32> to vector<4x4xf32>
  %15 = vector.shape_cast %w : vector<4x4xf32> to vector<16xf32>
  %16 = vector.shuffle %v, %7 [0, 5, 1] : vector<4xf32>, vector<2xf32>
  %17 = vector.create_mask %i : vector<4xi1>
  %18 = vector.constant_mask [2] : vector<4xi1>
  %19 = vector.mask %k, %v {
    %read = vector.transfer_read %m[%i, %i], %s : memref<8x8xf32>, vector<4xf32>
    vector.yield %read : vector<4xf32>
  } : vector<4xi1> -> vector<4xf32>
  %20 = vector.load %m[%i, %i] : memref<8x8xf32>, vector<4xf32>
  vector.store %v, %m[%i, %i] : memref<8x8xf32>, vector<4xf32>
  %21 = vector.maskedload %m[%i, %i], %k, %v : memref<8x8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.maskedstore %m[%i, %i], %k, %v : memref<8x8xf32>, vector<4xi1>, vector<4xf32>
  %22 = vector.gather %m[%i, %i] [%at], %k, %v : memref<8x8xf32>, vector<4xindex>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.scatter %m[%i, %i] [%at], %k, %v : memref<8x8xf32>, vector<4xindex>, vector<4xi1>, vector<4xf32>
  %23 = vector.step : vector<4xindex>
  %24 = vector.from_elements %s, %s : vector<2xf32>
  %25:2 = vector.to_elements %24 : vector<2xf32>
  %26 = vector.bitcast %v : vector<4xf32> to vector<4xi32>
  %27 = vector.interleave %7, %7 : vector<2xf32> -> vector<4xf32>
  %28:2 = vector.deinterleave %v : vector<4xf32> -> vector<2xf32>
  %29 = vector.type_cast %m : memref<8x8xf32> to memref<vector<8x8xf32>>
  %30 = ub.poison : f32
  vector.print %s : f32
  return
}
