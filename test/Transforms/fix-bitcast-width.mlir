// RUN: fly-opt %s --split-input-file --verify-diagnostics --fly-fix-bitcast-width | FileCheck %s

// CHECK-LABEL: @low_bits(
// CHECK-NEXT: %[[WHOLE:.*]] = llvm.bitcast %arg0 : vector<8xf16> to i128
// CHECK-NEXT: %[[LOW:.*]] = llvm.trunc %[[WHOLE]] : i128 to i64
// CHECK-NEXT: %[[HALF:.*]] = llvm.bitcast %[[LOW]] : i64 to vector<4xi16>
// CHECK-NEXT: %[[SAME:.*]] = llvm.bitcast %arg0 : vector<8xf16> to vector<4xi32>
// CHECK-NEXT: return %[[HALF]], %[[SAME]]
func.func @low_bits(%x: vector<8xf16>) -> (vector<4xi16>, vector<4xi32>) {
  %0 = llvm.bitcast %x : vector<8xf16> to vector<4xi16>
  %1 = llvm.bitcast %x : vector<8xf16> to vector<4xi32>
  return %0, %1 : vector<4xi16>, vector<4xi32>
}

// CHECK-LABEL: @slice_of_an_integer(
// CHECK: %[[SLICE:.*]] = vector.extract_strided_slice
// CHECK-NEXT: %[[FROZEN:.*]] = llvm.freeze %[[SLICE]]
// CHECK-NEXT: return %[[FROZEN]]
func.func @slice_of_an_integer(%x: i128) -> vector<4xf16> {
  %0 = llvm.bitcast %x : i128 to vector<8xf16>
  %1 = vector.extract_strided_slice %0 {offsets = [4], sizes = [4], strides = [1]}
      : vector<8xf16> to vector<4xf16>
  return %1 : vector<4xf16>
}

// -----

func.func @too_few_bits(%x: i64) -> vector<8xf16> {
  // expected-error @below {{cannot make 128 bits (vector<8xf16>) of 64 (i64)}}
  %0 = llvm.bitcast %x : i64 to vector<8xf16>
  return %0 : vector<8xf16>
}
