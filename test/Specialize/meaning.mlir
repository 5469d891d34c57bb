// RUN: fly run %s --target gfx942 --device sim --ir written -- 'i32[4,6]' 3 | FileCheck %s --match-full-lines
// RUN: fly run %s --target gfx1201 --device sim --ir optimized -- 'i32[4,6]' 3 | FileCheck %s --match-full-lines
// The same after a trip through the printer, the generic form and bytecode.
// RUN: fly-opt %s | fly-opt --mlir-print-op-generic | fly-opt --emit-bytecode -o %t.mlirbc
// RUN: fly run %t.mlirbc --target gfx942 --device sim --ir written -- 'i32[4,6]' 3 | FileCheck %s --match-full-lines
// And as typed IR.
// RUN: fly-opt %s --fly-specialize=chip=gfx942 | fly run - --target gfx942 --device sim --ir written -- 'i32[4,6]' 3 | FileCheck %s --match-full-lines

fly.param @SQUARE = @SIDE * @SIDE
fly.param @SIDE = 3
fly.param @BROKEN = 1 / 0

fly.func @factorial(%n) { fly.return if %n == 0 then 1 else %n * @factorial(%n - 1) }
fly.func @subtract(%a, %b) { fly.return %a - %b }
fly.func @say(%text, %value) {
  fly.do print("said {}", %text)
  fly.return %value
}
fly.func @nothing() {}

func.func @twice(%x: f32) -> f32 {
  %y = arith.addf %x, %x : f32
  return %y : f32
}
func.func @plain(%x: f32, %i: index, %up: i1) -> (f32, index) {
  %y = scf.if %up -> f32 {
    %z = func.call @twice(%x) : (f32) -> f32
    scf.yield %z : f32
  } else {
    scf.yield %x : f32
  }
  return %y, %i : f32, index
}

// CHECK: host 6 (4, 6)
fly.entry @all(%t: i32[%rows, 6], %three: i32) {
  %sum = fly.var 0
  fly.for %i = 1 to %rows { fly.set %sum = %sum + %i }
  fly.do print("host {} {}", %sum, get_shape(%t))
  fly.launch @statics() grid 1 block 1
  fly.launch @state(%three) grid 1 block 1
  fly.launch @tensors(%t, %three) grid 1 block 1
  fly.launch @branches(%t, %three) grid 1 block 1
  fly.launch @statics() grid %three - 3 block 1
  fly.for %i = 0 to 2 {
    fly.launch @passed((%i, "text", (bf16, @factorial)), %t[%i + 1, *], (%rows, 2):(%three, 1)) grid 1 block 1
  }
}

fly.kernel @statics() {
  // CHECK-NEXT: 9 120 ()
  fly.do print("{} {} {}", @SQUARE, @factorial(5), @nothing())
  // CHECK-NEXT: 7 -4 1 true 17 -0.5 16777217.0
  fly.do print("{} {} {} {} {} {} {}", 1 + 2 * 3, -7 / 2, -7 mod 2, not 1 > 2 and true or @BROKEN,
               1 << 3 + 1 or 1, -1 / 2.0, 16777217.0)
  // CHECK-NEXT: true false true true
  fly.do print("{} {} {} {}", (bf16, "a", 4:1) == (bf16, "a", 4:1), f16 == bf16, @say <> @nothing, (4) == 4)
  // CHECK-NEXT: 6 -1 ((1, 2), f16, *) ("x",)
  fly.do print("{} {} {} (\"{}\",)", (@subtract, 10)(4), ((@subtract, 1), 2)(), append(prepend((f16,), (1, 2)), *),
               append((), "x")[0])
  %layout = fly.let (4, (2, 3)):(1, (4, 8))
  // CHECK-NEXT: 24 21 2 (4, (2, 3)) 24:1
  fly.do print("{} {} {} {} {}", size(%layout), %layout[1, (1, 2)], rank(%layout), get_shape(%layout), coalesce(%layout))
  // CHECK-NEXT: ((2,2),(2,3)):((1,4),(2,8)) (1, 4) 36
  fly.do print("{} {} {}", zipped_divide(%layout, (2, 2)), get_leaves((1, (4,))), swizzle(3, 2, 3)[32])
  // CHECK-NEXT: i32 f32 16 i32(-1) i8(127) bf16(1.0)
  fly.do print("{} {} {} {} {} {}", type_of(1), type_of(bf16(1) + 1), bits(f16), i32(0xFFFFFFFF), i8(300), bf16(1.001))
  fly.if @target == "none" { fly.do @undefined(no_such_word) } else { fly.do print("else") }
  // CHECK-NEXT: else
}

fly.kernel @state(%three) {
  %x = fly.var 1
  %before = fly.let %x
  fly.for %i = 0 to 10 step %three { fly.set %x = %x * 10 + %i }
  // CHECK-NEXT: 1 10369
  fly.do print("{} {}", %before, %x)
  fly.for %i = 5 to 0 { fly.set %x = 0 }
  fly.for %i = -1 to 4 step 2 unroll { fly.set %x = %x + (7, 0, 20, 0, 300)[%i + 1] }
  fly.if %three > 3 { fly.set %x = 0 } else { fly.set %x = -%x }
  // CHECK-NEXT: -10696
  fly.do print("{}", %x)
  // CHECK-NEXT: said left
  // CHECK-NEXT: said right
  // CHECK-NEXT: 1
  fly.do print("{}", @say("left", %three) - @say("right", 2))
  // CHECK-NEXT: (6.00, 7) (3.00, 3)
  fly.do print("{} {}", @plain(%three, (7, true)), @plain(%three, %three, false))
  // CHECK-NEXT: 1065353216 [1, 2] 9000000000
  fly.do print("{} {} {}", recast(i32, f32(%three / 3)), recast(i16, 0x20001), i64(%three) * 3000000000)
}

fly.kernel @tensors(%t, %three) {
  %all = fly.let make_view(get_iter(%t), (4, 6):(6, 1))
  fly.set %all = make_view(0, (4, 6):(10, 1))
  // CHECK-NEXT: 32 [30, 31, 32, 33, 34, 35] [2, 12, 22, 32]
  fly.do print("{} {} {}", %t[%three, 2], %t[%three, *], %all[*, 2])
  %view = fly.let %t[0, *]
  %copy = fly.var %view
  %computed = fly.let %view * 1
  fly.set %view[1] = 99
  // CHECK-NEXT: 99 1 1
  fly.do print("{} {} {}", %view[1], %copy[1], %computed[1])
  // The right side is read in full first.
  // CHECK-NEXT: [5, 4, 3, 2, 1, 0]
  fly.set %copy = make_view(add_offset(get_iter(%copy), 5), 6:(-1))
  fly.do print("{}", %copy)
  // A smaller tensor repeats over the leading modes.
  // CHECK-NEXT: [100, 201, 102, 203, 104, 205] (2, 3)
  %sum = fly.let make_view(100, 2:100) + make_view(0, (2, 3):(1, 2))
  fly.do print("{} {}", %sum, get_shape(%sum))
  // CHECK-NEXT: [0.50, 0.50, 3.00, 2.00, 1.00, 0.50] [2, 1, 0, -1, -2, -3]
  fly.do print("{} {}", if %copy <= %three and %copy > 0 then %copy else 0.5, map(@subtract, %copy, %three))
  // Elements of a coordinate tensor are static, so they can index a tuple.
  // CHECK-NEXT: c (1, 2) [4, 6]
  fly.do print("{} {} {}", ("a", "b", "c")[(make_view(0, 4:1) + 1)[1]], make_view((0, 0), make_identity_layout((2, 3)))[5],
               %three + make_view(1, 2:2))
  // CHECK-NEXT: 4
  fly.do print("{}", %copy[%three - 2])
  %lds = fly.let shared(i32, make_composed_layout(swizzle(2, 1, 2), 0, (4, 6):(8, 1)))
  fly.set %lds = %all
  // CHECK-NEXT: [30, 31, 32, 33, 34, 35] 30
  fly.do print("{} {}", %lds[%three, *], get_iter(%lds)[30])
  %clipped = fly.let buffer(%t[1, *])
  fly.set %clipped[6] = 7
  // CHECK-NEXT: 15 0 20
  fly.do print("{} {} {}", %clipped[5], %clipped[%three + 3], %t[2, 0])
  // CHECK-NEXT: 10 13 13 5
  %place = fly.let get_iter(%t[1, *])
  fly.do print("{} {} {} {}", atomic("add", %place, %three), atomic("max", %place, 5), atomic("exchange", %place, 5), %t[1, 0])
  // CHECK-NEXT: [20, 0, 21, 0] 1.50
  fly.do print("{} {}", composition(recast(i16, %t[2, *]), 4:1), asm("", "=v,0", f32, f32(%three) / 2))
}

fly.kernel @branches(%t, %three) {
  %yes, %no = fly.let (%three == 3, %three <> 3)
  // Only one side runs: the other would be out of bounds.
  // CHECK-NEXT: 2.50 [0, 0, 0, 0, 0, 0] [30, 31, 32, 33, 34, 35]
  fly.do print("{} {} {}", if %no then %t[1000 * %three, 0] else 2.5, if %no then %t[1000 * %three, *] else 0,
               if %yes then %t[%three, *] else 0)
  // CHECK-NEXT: said this
  // CHECK-NEXT: 0 1 1
  fly.do print("{} {} {}", %no and @say("not this", true), %yes or @say("nor this", true), %no or @say("this", true))
  // Two views stay a view.
  %row, %name, %count = fly.let if %yes then (%t[2, *], "same", 1) else (%t[%three, *], "same", i64(2))
  fly.set %row[5] = -1
  // CHECK-NEXT: -1 same i64
  fly.do print("{} {} {}", %t[2, 5], %name, type_of(%count))
}

// CHECK-NEXT: (0, text, (bf16, @factorial)) 11 (4,2):(3,1)
// CHECK-NEXT: (1, text, (bf16, @factorial)) 21 (4,2):(3,1)
// CHECK-NOT: {{.}}
fly.kernel @passed(%tuple, %row, %layout) {
  fly.do print("{} {} {}", %tuple, %row[1], %layout)
}
