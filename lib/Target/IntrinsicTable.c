// Every row is a fact about LLVM 22's back end: on the chips named it compiles the intrinsic, and
// on the others it aborts or emits an instruction that does not exist.

#include "Target/IntrinsicTable.h"

enum {
  GFX942 = FLY_GFX942,
  GFX950 = FLY_GFX950,
  GFX1100 = FLY_GFX1100,
  GFX1201 = FLY_GFX1201,
  GFX1250 = FLY_GFX1250,
  GFX9 = FLY_GFX9,
  RDNA = FLY_RDNA,
  GFX12 = FLY_GFX12,
  WAVE32 = RDNA | GFX1250,
  HAS_FP8 = GFX9 | GFX12,
  ALL = FLY_AMD,
};

#define MFMA_MODIFIERS "3=0..7 4=0..15 5=0..7"
#define WMMA_SCALES(selectA, formatA, selectB, formatB)                                            \
  " " #selectA "=0,1 " #formatA "=0..2 " #selectB "=0,1 " #formatB "=0..2"
#define LANE_TYPES "?{i32,f32,i64,f64}"
#define DPP_ROW_CONTROLS "0..0xFF,0x101..0x10F,0x111..0x11F,0x121..0x12F,0x140,0x141,0x150..0x15F"
#define DPP_WAVE_CONTROLS "0x130,0x134,0x138,0x13C,0x142,0x143"

const FlyIntrinsicRow flyIntrinsicRows[] = {
    // Matrix instructions of gfx9.
    {"mfma.f32.{16x16x4,32x32x2}f32", GFX9, NULL, MFMA_MODIFIERS},
    {"mfma.f32.{16x16x8,32x32x4}.xf32", GFX942, NULL, MFMA_MODIFIERS},
    {"mfma.f32.{16x16x16,32x32x8}{f16,bf16.1k}", GFX9, NULL, MFMA_MODIFIERS},
    {"mfma.i32.{16x16x32,32x32x16}.i8", GFX9, NULL, MFMA_MODIFIERS},
    {"mfma.f32.{16x16x32,32x32x16}.{fp8,bf8}.{fp8,bf8}", GFX9, NULL, MFMA_MODIFIERS},
    {"mfma.f32.{16x16x32,32x32x16}.{f16,bf16}", GFX950, NULL, MFMA_MODIFIERS},
    {"mfma.i32.{16x16x64,32x32x32}.i8", GFX950, NULL, MFMA_MODIFIERS},
    {"mfma.scale.f32.{16x16x128,32x32x64}.f8f6f4", GFX950, "v{4,6,8}i32.v{4,6,8}i32",
     "3=0..4 4=0..4 5=0..3 7=0..3"},
    {"mfma.f32.{4x4x2,16x16x2,16x16x8,32x32x2,32x32x4}bf16", 0},
    {"mfma.i32.{16x16x16,32x32x8}i8", 0},

    // Of RDNA.
    {"wmma.f32.16x16x16.f16", GFX1100, "v8f32.v16f16"},
    {"wmma.f32.16x16x16.f16", GFX1201, "v8f32.v8f16"},
    {"wmma.f32.16x16x16.bf16", GFX1100, "v8f32.v16i16"},
    {"wmma.f32.16x16x16.bf16", GFX1201, "v8f32.v8i16"},
    {"wmma.f16.16x16x16.f16", GFX1100, "v16f16.v16f16"},
    {"wmma.f16.16x16x16.f16", GFX1201, "v8f16.v8f16", "3=0"},
    {"wmma.bf16.16x16x16.bf16", GFX1100, "v16i16.v16i16"},
    {"wmma.bf16.16x16x16.bf16", GFX1201, "v8i16.v8i16", "3=0"},
    {"wmma.i32.16x16x16.iu8", GFX1100, "v8i32.v4i32"},
    {"wmma.i32.16x16x16.iu8", GFX1201, "v8i32.v2i32"},
    {"wmma.i32.16x16x16.iu4", GFX1100, "v8i32.v2i32"},
    {"wmma.i32.16x16x16.iu4", GFX1201, "v8i32.i32"},
    {"wmma.i32.16x16x32.iu4", GFX1201, "v8i32.v2i32"},
    {"wmma.f32.16x16x16.{fp8,bf8}.{fp8,bf8}", GFX1201, "v8f32.v2i32"},

    // Of gfx1250.
    {"wmma.f32.16x16x4.f32", GFX1250, "v8f32.v2f32", "4=0..3"},
    {"wmma.f32.16x16x32.f16", GFX1250, "v8f32.v16f16", "4=0..3"},
    {"wmma.f16.16x16x32.f16", GFX1250, "v8f16.v16f16", "4=0..3"},
    {"wmma.f32.16x16x32.bf16", GFX1250, "v8f32.v16bf16", "4=0..3"},
    {"wmma.bf16.16x16x32.bf16", GFX1250, "v8bf16.v16bf16", "4=0..3"},
    {"wmma.f32.16x16x64.{fp8,bf8}.{fp8,bf8}", GFX1250, "v8f32.v8i32", "2=0..3"},
    {"wmma.f16.16x16x64.{fp8,bf8}.{fp8,bf8}", GFX1250, "v8f16.v8i32", "2=0..3"},
    {"wmma.f32.16x16x128.{fp8,bf8}.{fp8,bf8}", GFX1250, "v8f32.v16i32", "2=0..3"},
    {"wmma.f16.16x16x128.{fp8,bf8}.{fp8,bf8}", GFX1250, "v8f16.v16i32", "2=0..3"},
    {"wmma.i32.16x16x64.iu8", GFX1250, "v8i32.v8i32"},
    {"wmma.f32.16x16x128.f8f6f4", GFX1250, "v8f32.v{8,12,16}i32.v{8,12,16}i32",
     "0=0..4 2=0..4 4=0..3"},
    {"wmma.scale{,16}.f32.16x16x128.f8f6f4", GFX1250, "v8f32.v{8,12,16}i32.v{8,12,16}i32",
     "0=0..4 2=0..4 4=0..3" WMMA_SCALES(6, 7, 9, 10)},
    {"wmma.f32.32x16x128.f4", GFX1250, "v16f32.v16i32.v8i32", "2=0..3"},
    {"wmma.scale{,16}.f32.32x16x128.f4", GFX1250, "v16f32.v16i32.v8i32",
     "2=0..3" WMMA_SCALES(4, 5, 7, 8)},

    // Buffers. Loads and stores of other types have been rewritten into these.
    {"make.buffer.rsrc", ALL, "?p8.p{0,1}"},
    {"raw.ptr.buffer.{load,store}", ALL, "?{i8,i16,f16,bf16}"},
    {"raw.ptr.buffer.{load,store}", ALL, "?{,v2,v3,v4}{i32,f32}"},
    {"raw.ptr.buffer.{load,store}", ALL, "?{v2,v4,v8}{i16,f16,bf16}"},
    {"raw.ptr.buffer.atomic.fadd", ALL, "f32"},
    {"raw.ptr.buffer.atomic.fadd", GFX9 | GFX12, "v2f16"},
    {"raw.ptr.buffer.atomic.fadd", GFX950 | GFX12, "v2bf16"},
    {"raw.ptr.buffer.atomic.{fmax,fmin}", WAVE32, "f32"},
    {"raw.ptr.buffer.atomic.{fadd,fmax,fmin}", GFX9 | GFX1250, "f64"},
    {"raw.ptr.buffer.atomic.{add,sub,smax,smin,umax,umin,and,or,xor}", ALL, "{i32,i64}"},
    {"raw.ptr.buffer.atomic.{swap,cmpswap}", ALL, "?{i32,i64}"},
    {"s.buffer.load", ALL, "?{,v2,v4}{i32,f32}"},

    // Copies between global memory and LDS.
    {"{raw.ptr.buffer,raw.buffer,global}.load.lds", GFX942, NULL, "2=1,2,4"},
    {"{raw.ptr.buffer,raw.buffer,global}.load.lds", GFX950, NULL, "2=1,2,4,12,16"},
    {"load.to.lds", GFX942, "?p1", "2=1,2,4"},
    {"load.to.lds", GFX950, "?p1", "2=1,2,4,12,16"},
    {"{global,cluster}.load.async.to.lds.b{8,32,64,128}", GFX1250},
    {"global.store.async.from.lds.b{8,32,64,128}", GFX1250},
    {"tensor.{load.to,store.from}.lds{,.d2}", GFX1250},
    {"global.prefetch", GFX1250},

    // Transposing loads.
    {"ds.read.tr{4,8}.b64", GFX950, "v2i32"},
    {"ds.read.tr6.b96", GFX950, "v3i32"},
    {"ds.read.tr16.b64", GFX950, "v4{i16,f16,bf16}"},
    {"ds.load.tr{4,8}.b64", GFX1250, "v2i32"},
    {"{ds,global}.load.tr6.b96", GFX1250, "v3i32"},
    {"ds.load.tr16.b128", GFX1250, "v8{i16,f16,bf16}"},
    {"global.load.tr4.b64", GFX1250, "v2i32"},
    {"global.load.tr.b64", GFX12, "v2i32"},
    {"global.load.tr.b128", GFX12, "v8{i16,f16,bf16}"},

    // Between lanes.
    {"permlane16.swap", GFX950 | GFX1250},
    {"permlane32.swap", GFX950},
    {"permlane{,x}16", WAVE32, LANE_TYPES},
    {"update.dpp", GFX9, "?{i32,f32}",
     "2=" DPP_ROW_CONTROLS "," DPP_WAVE_CONTROLS " 3=0..15 4=0..15"},
    {"update.dpp", WAVE32, "?{i32,f32}", "2=" DPP_ROW_CONTROLS ",0x160..0x16F 3=0..15 4=0..15"},
    {"ds.swizzle", ALL, NULL, "1=0..0xFFFF"},
    {"{ds.bpermute,ds.permute,perm,mbcnt.lo,mbcnt.hi}", ALL},
    {"{readlane,readfirstlane}", ALL, LANE_TYPES},
    {"ballot", ALL, "i64"},
    {"ballot", WAVE32, "i32"},

    // Where a lane is.
    {"{workitem,workgroup,cluster,cluster.workgroup}.id.{x,y,z}", ALL},
    {"{implicitarg.ptr,dispatch.ptr,wavefrontsize}", ALL},
    {"wave.id", GFX12},

    // Waits, barriers and hints.
    {"s.waitcnt", GFX9 | RDNA},
    {"s.wait.{load,store,ds,km}cnt", GFX12},
    {"s.wait.{async,tensor}cnt", GFX1250},
    {"{s.barrier,wave.barrier}", ALL},
    {"s.barrier.{signal,wait}", GFX1201, NULL, "0=-1"},
    {"s.barrier.{signal,wait}", GFX1250, NULL, "0=-4..16"},
    {"s.cluster.barrier", GFX1250},
    {"{sched.barrier,sched.group.barrier,s.setprio,s.nop,s.sleep}", ALL},
    {"iglp.opt", ALL, NULL, "0=0..3"},

    // Conversions.
    {"cvt.pk.{fp8,bf8}.f32", HAS_FP8},
    {"cvt.sr.{fp8,bf8}.f32", HAS_FP8, NULL, "3=0..3"},
    {"cvt.f32.{fp8,bf8}", HAS_FP8, NULL, "1=0..3"},
    {"cvt.pk.f32.{fp8,bf8}", HAS_FP8},
    {"cvt.scalef32.pk.{fp8,bf8}.{f32,f16,bf16}", GFX950},
    {"cvt.scalef32.pk.{f32,f16,bf16}.{fp8,bf8}", GFX950},
    {"cvt.scalef32.pk.fp4.f32", GFX950, NULL, "4=0..3"},
    {"cvt.scalef32.pk.fp4.{f16,bf16}", GFX950, NULL, "3=0..3"},
    {"cvt.scalef32.pk.{f32,f16,bf16}.fp4", GFX950, NULL, "2=0..3"},
    {"cvt.scalef32.f32.{fp8,bf8}", GFX950, NULL, "2=0..3"},
    {"cvt.scalef32.f16.{fp8,bf8}", GFX950, NULL, "3=0..3"},
    {"cvt.scalef32.sr.{fp8,bf8,pk.fp4}.{f32,f16,bf16}", GFX950, NULL, "4=0..3"},
    {"cvt.scalef32.pk32.{f32,f16,bf16}.{fp6,bf6}", GFX950},
    {"cvt.scalef32.pk32.{fp6,bf6}.{f16,bf16}", GFX950},
    {"cvt.scalef32.sr.pk32.{fp6,bf6}.{f32,f16,bf16}", GFX950},
    {"cvt.scalef32.2xpk16.{fp6,bf6}.f32", GFX950},
    {"cvt.scalef32.{,sr.}{pk8.fp8,pk8.bf8,pk8.fp4,pk16.fp6,pk16.bf6}.{f32,f16,bf16}", GFX1250},
    {"cvt.scale.pk8.{f32,f16,bf16}.{fp8,bf8,fp4}", GFX1250, NULL, "2=0..15"},
    {"cvt.scale.pk16.{f32,f16,bf16}.{fp6,bf6}", GFX1250, NULL, "2=0..15"},
    {"cvt.sr.{bf16,f16}.f32", GFX950},
    {"{cvt.off.f32.i4,cvt.pkrtz}", ALL},

    // Arithmetic.
    {"{exp2,log,rcp,rsq,sqrt,fmed3}", ALL, "?f32"},
    {"{rcp,rsq}", ALL, "?f64"},
    {"tanh", GFX1250, "?f32"},
    {0},
};
