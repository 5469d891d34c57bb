// Quantisers, on the values that one thread holds of a row or a group. Each gives (codes, scale),
// with value = code * scale. The caller finds the group's largest magnitude, for instance by
// `@lanes_reduce(max, @amax(%x), 4, 1)`. common/quant_reference.py has the same in NumPy.
fly.import "common/math.mlir"
fly.import "common/narrow.mlir"

fly.func @amax(%x) { fly.return @fold(max, @abs(%x)) }

fly.func @largest_code(%type) {
  fly.assert %type == i8 or %type == f8E4M3FN or %type == f8E4M3FNUZ or %type == f4E2M1FN,
             "codes must be i8, f8E4M3FN, f8E4M3FNUZ or f4E2M1FN"
  fly.return if %type == i8 then 127.0
        else if %type == f8E4M3FN then 448.0
        else if %type == f8E4M3FNUZ then 240.0
        else 6.0
}

// Floats round to nearest even and integers toward zero. All saturate.
fly.func @to_codes(%type, %x) { fly.return if %type == f4E2M1FN then @to_fp4(%x) else %type(%x) }

// The f32 scale that takes `%amax` to the largest code, or 1 for zeros. It is never subnormal.
fly.func @scale_for(%type, %amax) {
  fly.return if %amax == 0 then 1.0 else max(%amax * (1 / @largest_code(%type)), 1.17549436e-38)
}

// Integers get a margin of a few roundings, or else truncation would often take 127 to 126.
fly.func @quantize_by(%type, %x, %scale) {
  %margin = fly.let if %type == i8 then 1 + 1.0 / (1 << 21) else 1
  fly.return @to_codes(%type, %x * (@rcp(%scale) * %margin))
}

fly.func @quantize(%type, %x, %amax) {
  %scale = fly.let @scale_for(%type, %amax)
  fly.return (@quantize_by(%type, %x, %scale), %scale)
}

// The E8M0 scale 2^(e - `%top`), where e is the exponent of `%amax`, plus 1 if its significand is
// at least the static `%threshold`. Zeros get the smallest scale.
fly.func @power_of_two_scale(%amax, %top, %threshold) {
  %carry = fly.let i32((2 - %threshold) * (1 << 23))
  fly.return recast(f8E8M0FNU, ui8(max(((recast(i32, %amax) + %carry) >> 23) - %top, 0)))
}

// For fp8, the scale that keeps amax under 448. For fp4, amax / 6 rounded up to a power of two.
fly.func @mx_scale_for(%type, %amax) {
  fly.assert %type == f8E4M3FN or %type == f4E2M1FN, "MX codes must be f8E4M3FN or f4E2M1FN"
  fly.return if %type == f8E4M3FN then @power_of_two_scale(%amax, 8, 1.75)
             else @power_of_two_scale(%amax, 2, 1.5 + 1.0 / (1 << 23))
}

// 1 / scale, exactly, for a scale under 2^127.
fly.func @mx_inverse(%scale) { fly.return recast(f32, (254 - recast(ui8, %scale)) << 23) }

fly.func @quantize_mx(%type, %x, %amax) {
  %scale = fly.let @mx_scale_for(%type, %amax)
  fly.return (@to_codes(%type, %x * @mx_inverse(%scale)), %scale)
}
