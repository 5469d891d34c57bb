// RUN: fly-opt %s --fly-canonicalize | FileCheck %s --implicit-check-not=fly.make_shape --implicit-check-not=fly.size
// RUN: fly-opt %s --cse | FileCheck %s --check-prefix=CSE

!layout = !fly.layout<(?,8):(8,1)>
!composed = !fly.composed_layout<S<1,2,3> o 0 o 4:1>
!fragment = !fly.memref<f32, register, 4:1>

// CHECK-LABEL: @static_results(
// CHECK-DAG: %[[DYNAMIC:.*]] = fly.make_int_tuple(%{{.*}}) : (i32) -> !fly.int_tuple<(?,2)>
// CHECK-DAG: %[[STRIDE:.*]] = fly.make_int_tuple() : () -> !fly.int_tuple<(8,1)>
// CHECK-DAG: %[[TILE:.*]] = fly.static : !fly.tile<[4]>
// CHECK-DAG: %[[COMPOSED:.*]] = fly.make_composed_layout(
// CHECK: return %[[DYNAMIC]], %[[STRIDE]], %[[TILE]], %[[COMPOSED]]
func.func @static_results(%l: !layout, %n: i32)
    -> (!fly.int_tuple<(?,2)>, !fly.int_tuple<(8,1)>, !fly.tile<[4]>, !composed) {
  %shape = fly.make_shape(%n) : (i32) -> !fly.int_tuple<(?,2)>
  %stride = fly.get_stride(%l) : (!layout) -> !fly.int_tuple<(8,1)>
  %unused = fly.size(%l) : (!layout) -> !fly.int_tuple<?{div=8}>
  %tile = fly.static : !fly.tile<[4]>
  %composed = fly.static : !composed
  return %shape, %stride, %tile, %composed : !fly.int_tuple<(?,2)>, !fly.int_tuple<(8,1)>, !fly.tile<[4]>, !composed
}

// Two allocations are two, however alike.
// CSE-LABEL: @fragments(
// CSE-COUNT-2: fly.make_fragment_like
func.func @fragments(%m: !fragment) -> (!fragment, !fragment) {
  %0 = fly.make_fragment_like(%m) : (!fragment) -> !fragment
  %1 = fly.make_fragment_like(%m) : (!fragment) -> !fragment
  return %0, %1 : !fragment, !fragment
}
