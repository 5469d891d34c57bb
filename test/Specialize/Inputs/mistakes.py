"""Mistakes and their messages, at the place that `»` marks."""

SYNTAX = [
    ("fly.do 1 »!= 2", "this operator is written '<>'"),
    ("fly.do 1 »% 2", "this operator is written 'mod'"),
    ("fly.do 1 »& 2", "this operator is written 'and'"),
    ("fly.do 1 »|| 2", "this operator is written 'or'"),
    ("fly.do 1 »^ 2", "this operator is written 'xor'"),
    ("fly.do (»!true)", "this operator is written 'not'"),
    ("fly.do »%n-1", "a name cannot hold '-'; to subtract, write '%n - '"),
    ("fly.do (»%, 1)", "expected a name after '%'"),
    ("fly.do 2 * »1e-6", "a float needs a point: write 1.0e-6"),
    ("fly.do 2 * »4x", "'4x' is not a number"),
    ("fly.do »9223372036854775808", "does not fit in 64 bits"),
    ("fly.do »1.0e999", "does not fit in 64 bits"),
    ("fly.do 1 < 2 »< 3", "'<' does not chain"),
    ("fly.do 1:2»:3", "':' does not chain"),
    ("fly.do 1 < »= 2", "expected an expression, found '='"),
    ("fly.do 1 + »if true then 1 else 2", "'if' needs parentheses here"),
    ("fly.do if true »else 2", "expected 'then', found 'else'"),
    ("fly.do (1 »2)", "expected ',' or ')', found '2'"),
    ("fly.do 1 + »fly.do 2", "expected an expression, found 'fly.do'"),
    ("fly.do (»é)", "expected an expression, found the byte 0xC3"),
    ("fly.do (@»1)", "expected a name of letters"),
    ('fly.do ("a»\\00")', "the escapes are"),
    ('fly.do ("a»\n', "the string does not end on its line"),
    ("fly.do " + "-" * 127 + "(-1)", "an expression may nest 128 deep at most"),
    ("fly.do 1" + "+1" * 128, "an expression may nest 128 deep at most"),
    ("fly.assert true, »why", "expected a string, found 'why'"),
    ("fly.launch »@k grid 1 block 1", "expected a kernel and its arguments"),
    ("fly.launch @k() »block 1", "expected 'grid', found 'block'"),
    ("fly.for »i = 0 to 4 {}", "expected a name that starts with '%'"),
    ("fly.if true »fly.do 1", "expected '{', found 'fly.do'"),
    ("»fly.lett 1", "the op 'fly.lett' is unknown; did you mean 'fly.let'?"),
    ("»fly.make_layot()", "did you mean 'fly.make_layout'?"),
    ("»fly.let 1", "must name its value"),
    ("»fly.return 1", "must come last in a fly.func"),
    ("»fly.param @X = 1", "must be at the top level"),
    ("%c = »arith.constant 1 : i32", "is not generic, so it cannot be within a fly.kernel"),
    (
        '»"fly.do"() <{expressions = [["tuple"]], names = []}> : () -> ()',
        "has malformed expressions",
    ),
    (
        '»"fly.do"() <{expressions = [["value", loc(unknown), 0]], names = []}> : () -> ()',
        "has malformed expressions",
    ),
    (
        '»"fly.do"() <{expressions = [["star", loc(unknown)]], names = ["x"]}> : () -> ()',
        "for each value that it defines",
    ),
    (
        '»"fly.do"() <{expressions = [["star", loc(unknown)]], names = []}> {more} : () -> ()',
        "takes no attributes",
    ),
    (
        '»"fly.if"() <{expressions = [["star", loc(unknown)]], names = ["x"]}> ({^b(%x: !fly.auto):}, {}) : () -> ()',
        "wrong number of block arguments",
    ),
]

# In a kernel with %n: i32, %x: f32, %t: f32[4, 8] and %v: f32[%m].
KERNEL = [
    ("fly.do »@missing", "@missing is not defined"),
    ("fly.do »@wave_sise", "did you mean '@wave_size'?"),
    (
        "fly.do »ziped_divide",
        "'ziped_divide' is not a builtin or a type; did you mean 'zipped_divide'?",
    ),
    ("fly.do »target", "did you mean '@target'?"),
    ("fly.do »i128", "the values of 'i128' do not fit"),
    ("fly.do 4 »/ 0", "division by zero (in 4 / 0)"),
    ("fly.do 8 * %n »mod 0", "division by zero (in ?i32{div=8} mod 0)"),
    ("fly.do 0x4000000000000000 »* 2", "the result does not fit in 64 bits"),
    ("fly.do %n »+ 0x80000000", "2147483648 does not fit in i32"),
    ("fly.do %x »* 1.0e40", "1.0e+40 does not fit in f32"),
    ("fly.do »i16(70000)", "70000 does not fit in i16"),
    ("fly.do »i32(inf)", "inf does not fit in i32"),
    ("fly.do %n »<< 32", "a shift must be by 0 to 31 bits"),
    ("fly.do %x »and 1", "'and' needs integers or booleans"),
    ("fly.do %n > 0 »and 1", "after a boolean, 'and' needs another"),
    ("fly.do true »and 1", "after a boolean, 'and' needs another"),
    ("fly.do »not %x", "'not' needs an integer or a boolean"),
    ('fly.do »-"a"', 'an operand must be a number or a tensor, not "a"'),
    ("fly.do (1, 2) »+ 1", "an operand must be a number or a tensor, not (1, 2)"),
    ("fly.do (%n, 2) »== (1, 2)", "only numbers, tensors and static values can be compared"),
    ("fly.do (1, 2)»:1", "(in (1, 2) : 1)"),
    ("fly.do 1.5»:1", "a shape must be made of integers, not 1.5"),
    ("fly.do »if %n then 1 else 2", "a condition must be a boolean, not ?i32"),
    ("fly.do »if %t then 1 else 2", "a condition must hold booleans, not f32"),
    ("fly.if »%x {}", "a condition must be a boolean, not ?f32"),
    ("fly.do »if %n > 0 then f16 else f32", "both sides must have one type (in f16 else f32)"),
    ("fly.do »if %n > 0 then %t[0, *] else %t[*, 0]", "both sides must have one type"),
    ("fly.do %t »+ %t[0, *]", "a tensor of 8 elements does not match the leading modes of (4,8)"),
    ("fly.do %v »* 2", "needs a static shape"),
    ("fly.do %t»[4, 0]", "the index 4 is outside its mode, 4"),
    ("fly.do %t»[0, 0, 0]", "the coordinate (0,0,0) has 3 modes, but the shape (4,8) has 2"),
    ("fly.do %t»[%x]", "a coordinate must be made of integers, not ?f32"),
    ("fly.do (1, 2)»[2]", "the tuple has no part 2"),
    ("fly.do (1, 2)»[%n]", "the index of a tuple must be a static integer"),
    ("fly.do %x»[0]", "this cannot be indexed"),
    ("fly.do swizzle(1, 1, 1)»[*]", "this cannot be indexed so"),
    ("fly.do »%x(1)", "what is called must be a function or a scalar type, not ?f32"),
    ("fly.do »f32(1, 2)", "a conversion takes 1 argument, not 2"),
    ("fly.do »f32(*)", "this must be a number or a tensor, not *"),
    ("fly.do »min(1)", "min takes 2 arguments, not 1"),
    ("fly.do »@k()", "@k is a kernel, so it needs a fly.launch"),
    ("fly.do »@e()", "@e is an entry"),
    ("%a, %b = »fly.let (1, 2, 3)", "must be a tuple of 2 parts, not (1, 2, 3)"),
    ("%a = fly.var »f32", "a variable must be a number or a tensor, not f32"),
    ("»fly.set %n = 1", "can be set; make this a fly.var"),
    ("%a = fly.var 0 »fly.set %a = %x", "spelled out, as in i32(...) (in ?i32 = ?f32)"),
    ("»fly.set %v[0] = %t", "the value of a variable or an element must be a number"),
    ("»fly.set %t[*, 0] = %t", "a tensor of 32 elements does not match"),
    ("fly.for %i = 0 to »%n unroll {}", "the end must be a static integer to unroll"),
    ("fly.for %i = 0 to 4 step »0 {}", "the step must be positive, not 0"),
    ("»fly.for %i = 0 to 1 << 40 unroll {}", "more than the limit of 4194304 steps"),
    ('»fly.assert 100 mod 8 == 0, "N must be whole runs"', "N must be whole runs (in 4 == 0)"),
    ('»fly.assert %n > 0, "why"', "only the host can check a run-time condition"),
    ("»fly.launch @k() grid 1 block 1", "only an entry, or a function that it calls, can launch"),
    (
        "fly.do »composition((4, 6):(6, 1), (2, 2):(2, 2))",
        "(in composition((4,6):(6,1), (2,2):(2,2)))",
    ),
    ("fly.do »get_iter(4:1)", "operand #0 must be a tensor"),
    ("fly.do »flat_divide(%t, (%n, 2))", "a tile must be made of positive static integers"),
    ("fly.do »group(%t, 0)", "group also needs its end"),
    ("fly.do »size(%t, 0)", "size takes 1 argument here, not 2"),
    ("fly.do »get(%t, 1 << 40)", "mode must be within 32 bits"),
    ("fly.do »memref.store(*, %t, 0)", "this operand must be a number or a tensor"),
    ('fly.do »tiled_mma.partition(1, %t, 0, "e")', 'the operand must be "a", "b", "c" or "d"'),
    ('fly.do »gemm(1, %t, %t, %t, %t, "abc")', "the order must be one of kmn"),
    ("fly.do »type_of(f32)", "must be a number, a tensor or a pointer"),
    ("fly.do »bits(1)", "must be a scalar type, not 1"),
    ("fly.do »swizzle(-1, 0, 0)", "cannot be negative"),
    ("fly.do »registers(f32, %n)", "an allocation needs a static layout"),
    ("fly.do »shared(f32, 1 << 15)", "this takes 131072 bytes of LDS, but gfx942 has 65536"),
    ("fly.do »buffer(shared(f32, 4))", "must be a tensor in global memory with a plain layout"),
    ("fly.do »buffer(make_view(get_iter(%t), 2:(-1)))", "a buffer needs integer strides from 0"),
    ("fly.do »recast(i64, %x)", "32 bits do not make whole values of i64"),
    ("fly.do »recast(i64, %t[*, 1])", "aligned to 4 bytes, too few for i64"),
    ("fly.do »recast(i64, *)", "what is recast must be"),
    ('fly.do »atom("cdna3.mfm")', "there is no atom 'cdna3.mfm'; did you mean 'cdna3.mfma'?"),
    ('fly.do »atom("cdna3.mfma", 16, 16)', "the atom also needs its K"),
    (
        'fly.do »atom("cdna3.mfma", 16, 16, 32, f16, f16, f32)',
        "does not exist on gfx942, only on gfx950",
    ),
    ('fly.do »atom("universal_copy", 128, 1, f32)', "the atom has no parameter for 1"),
    ("fly.do »map(type_of, %t)", "the result for an element must be a number, not f32"),
    ('fly.do »intrinsic("llvm.amdgcn.nothing", ())', "LLVM has no intrinsic 'llvm.amdgcn.nothing'"),
    ('fly.do »intrinsic("exp2", f32, %x)', "a word that starts with 'llvm.'"),
    ('fly.do »intrinsic("llvm.amdgcn.s.setprio", (), 1)', "its type is void (i16)"),
    (
        'fly.do »intrinsic("llvm.amdgcn.s.waitcnt", (), %n)',
        "immarg operand has non-immediate parameter",
    ),
    (
        'fly.do »intrinsic("llvm.amdgcn.s.wait.dscnt", (), i16(0))',
        "gfx942 has no llvm.amdgcn.s.wait.dscnt",
    ),
    (
        'fly.do »intrinsic("llvm.amdgcn.update.dpp", i32, 0, %n, 0x164, 15, 15, true)',
        "argument 3 of llvm.amdgcn.update.dpp must be one of",
    ),
    # A call that passed does not excuse one that differs in a constant, a type or the result.
    (
        'fly.do (intrinsic("llvm.amdgcn.update.dpp", i32, 0, %n, 0x4E, 15, 15, true),'
        ' »intrinsic("llvm.amdgcn.update.dpp", i32, 0, %n, 0x164, 15, 15, true))',
        "argument 3 of llvm.amdgcn.update.dpp must be one of",
    ),
    (
        'fly.do (intrinsic("llvm.amdgcn.s.setprio", (), i16(1)),'
        ' »intrinsic("llvm.amdgcn.s.setprio", (), 1))',
        "its type is void (i16)",
    ),
    (
        'fly.do (intrinsic("llvm.amdgcn.workitem.id.x", i32),'
        ' »intrinsic("llvm.amdgcn.workitem.id.x", f32))',
        "its type is i32 ()",
    ),
    (
        'fly.do »intrinsic("llvm.fabs", 1, %x)',
        "a result must be a scalar type or a small static T[n]",
    ),
    (
        'fly.do »intrinsic("llvm.fabs", f32, f32)',
        "an operand must be a number, a tensor or a pointer",
    ),
    ('fly.do »asm("", "=v,v,v", f32, %x)', "LLVM refuses the call"),
    ('fly.do »atomic("sub", get_iter(%t), 1)', "the operations are add"),
    ('fly.do »atomic("xor", get_iter(%t), 1)', "there is no such atomic update of f32"),
    ('fly.do »atomic("add", %t[0, 0], 1)', "the place must be a pointer"),
    (
        'fly.do »atomic("add", add_offset(recast(f16, get_iter(%t)), 1), registers(f16, 2))',
        "not known to be aligned to the pair",
    ),
    ('fly.do »print("{}", 1, 2)', "the format has no '{}' for value 2"),
    ('fly.do »print("{}")', "the format has more '{}' than there are values"),
    ('fly.do »print("{}", "{}")', "only the format can hold '{}'"),
]

HOST = [
    ("fly.do %t»[0, 0]", "only a kernel can touch a tensor's elements, and this is the host"),
    ("fly.do »barrier()", "only a kernel can wait at a barrier"),
    ("fly.do »shared(f32, 4)", "only a kernel can allocate LDS"),
    ("fly.launch »min() grid 1 block 1", "what is launched must be a fly.kernel"),
    ("fly.launch »@k(1) grid 1 block 1", "@k takes 0 arguments, not 1"),
    ("fly.launch »@k(registers(f32, 2)) grid 1 block 1", "must be a number or in global memory"),
    ("fly.launch @k() grid »(1, 1, 1, 1) block 1", "the grid must be one to three integers from 0"),
    ("fly.launch @k() grid 1 block »%n", "the block must be one to three positive static integers"),
    (
        "fly.launch @k() grid 1 block »(64, 32)",
        "the block may have a size of 1024 at most, not 2048",
    ),
    ("fly.launch @k() grid 2 block 1 cluster »2", "gfx942 has no clusters"),
    (
        "fly.launch @k() grid 1 block 1 waves_per_eu »9",
        "waves_per_eu must be from 1 to 8 on gfx942",
    ),
]

USE_X = " fly.entry @e() { fly.do @X }"
CALL_F = " fly.entry @e() { fly.do @f(1) }"
FILES = [
    ("»fly.do 1", "must be within a fly.func"),
    ("fly.func @f(%a»: i32) {}", "only the arguments of a fly.entry have types"),
    ("fly.entry @e(%a: i32, »%a: i32) {}", "two arguments have this name"),
    ("fly.func @f() {} »fly.param @f = 1", "redefinition of symbol named 'f'"),
    ('fly.import »"no/such.mlir"', "there is no file 'no/such.mlir' in "),
    ("»fly.param @target = 1", "@target is given by the compiler"),
    ("fly.param @X = @Y fly.param @Y = »@X" + USE_X, "the parameter @X depends on itself"),
    ("fly.param @X = »registers(f32, 1)" + USE_X, "a parameter must be static"),
    ('fly.param @X = »print("x")' + USE_X, "a parameter cannot use variables or have effects"),
    ("fly.func @f(%n) { fly.return »@f(%n + 1) }" + CALL_F, "calls may nest 256 deep at most"),
    ("fly.func @f(%t) { fly.return @f(»(%t, %t)) }" + CALL_F, "a tuple may have 16384 parts"),
    (
        "fly.func @f(%n) { fly.if »i1(registers(i32, 1)[0]) { fly.do @f(1) } }" + CALL_F,
        "may nest 200 deep at most",
    ),
    (
        "fly.func @f(%n) { fly.return " + "-" * 100 + "@f(%n) }" + CALL_F,
        "may nest 2048 deep at most",
    ),
    ("func.func private @f(i32) fly.entry @e() { fly.do »@f(1) }", "@f has no body"),
    (
        "func.func @f(%v: vector<2xi32>) { return } fly.entry @e() { fly.do »@f(1) }",
        "must take scalars or tensors and give scalars",
    ),
    (
        "func.func @f(%v: i32) { return } fly.entry @e() { fly.do »@f(f32) }",
        "an argument of a func.func must be a number",
    ),
    (
        "func.func @f() { cf.br ^b ^b: return } fly.entry @e() { fly.do »@f() }",
        "@f has several blocks",
    ),
    ("fly.entry @e(»%a: 4) {}", "an argument's type must be a scalar's, a tensor's or (), not 4"),
    ("fly.entry @e(»%a: f32 align 4) {}", "a tensor's, to be aligned"),
    ("fly.entry @e(%a: f32[4] align »3) {}", "an alignment must be a static power of two"),
    ("fly.entry @e(»%a: f32[4] align 2) {}", "the alignment of f32 must be a multiple of 4"),
    (
        "fly.entry @e(»%a: f32[make_identity_layout((2, 2))]) {}",
        "an argument's layout must be of integers",
    ),
    (
        "fly.entry @e(%a: f32[»%n * %n]) {}",
        "a size must first appear in a leaf of the form K * %n + c",
    ),
    ("fly.entry @e(%a: f32[%b], »%b: f32) {}", "%b is used as a size before it is declared"),
    (
        "fly.entry @e(%c: i1, %a: f32[if %c then »%n else 1]) {}",
        "%n cannot be bound under a run-time condition",
    ),
    (
        "fly.entry @e(%a: if true then f32 else f32[%n]) { fly.do »%n }",
        "no argument's type gives this name a value",
    ),
]

ENTRY = "fly.entry @e(%n: i32, %x: f32, %t: f32[4, 8], %v: f32[%m])"


def within(before, cases, after):
    return [(before + text + after, message) for text, message in cases]


MISTAKES = [
    *within("fly.kernel @k(%n) { ", SYNTAX, " }"),
    *within(
        "fly.kernel @k(%n, %x, %t, %v) { ",
        KERNEL,
        f" }} {ENTRY} {{ fly.launch @k(%n, %x, %t, %v) grid 1 block 1 }}",
    ),
    *within(f"fly.kernel @k() {{}} {ENTRY} {{ ", HOST, " }"),
    *FILES,
]
