// The copy instructions, and the rules that their parameters and operands must keep.

#include "Atoms/Atom.h"

#define WORDS(count) {FLY_SIGNLESS, 32, count}
#define HALVES(count) {FLY_SIGNLESS, 16, count}
#define ATOMIC "raw.ptr.buffer.atomic."
#define ATOMIC_INTRINSIC "llvm.amdgcn.raw.ptr.buffer.atomic."
#define LDMATRIX "llvm.nvvm.ldmatrix.sync.aligned.m8n8."

// clang-format off
const FlyCopyRow flyCopyRows[] = {
  {FLY_UNIVERSAL_COPY,        0,   0,  FLY_ALL_CHIPS},
  {FLY_UNIVERSAL_ATOMIC,      0,   0,  FLY_ALL_CHIPS},
  {FLY_BUFFER_COPY,           0,   0,  FLY_AMD},
  {FLY_TDM,                   0,   0,  FLY_GFX1250},

  {FLY_BUFFER_COPY_LDS,       32,  0,  FLY_GFX9,    "raw.ptr.buffer.load.lds"},
  {FLY_BUFFER_COPY_LDS,       128, 0,  FLY_GFX950,  "raw.ptr.buffer.load.lds"},
  // LLVM 22 has no async forms of these. The plain ones do the same, and count in vmcnt.
  {FLY_BUFFER_LOAD_ASYNC_LDS, 32,  0,  FLY_GFX950,  "raw.ptr.buffer.load.lds"},
  {FLY_BUFFER_LOAD_ASYNC_LDS, 96,  0,  FLY_GFX950,  "raw.ptr.buffer.load.lds"},
  {FLY_BUFFER_LOAD_ASYNC_LDS, 128, 0,  FLY_GFX950,  "raw.ptr.buffer.load.lds"},
  {FLY_GLOBAL_LOAD_ASYNC_LDS, 32,  0,  FLY_GFX950,  "global.load.lds"},
  {FLY_GLOBAL_LOAD_ASYNC_LDS, 96,  0,  FLY_GFX950,  "global.load.lds"},
  {FLY_GLOBAL_LOAD_ASYNC_LDS, 128, 0,  FLY_GFX950,  "global.load.lds"},

  {FLY_LDS_READ_TRANS,        64,  4,  FLY_GFX950,  "ds.read.tr4.b64",     WORDS(2),  "(16,(4,16)):(4,(1,64))"},
  {FLY_LDS_READ_TRANS,        96,  6,  FLY_GFX950,  "ds.read.tr6.b96",     WORDS(3),  "(16,(6,16)):(6,(1,96))"},
  {FLY_LDS_READ_TRANS,        64,  8,  FLY_GFX950,  "ds.read.tr8.b64",     WORDS(2),  "(16,(8,8)):(8,(1,128))"},
  {FLY_LDS_READ_TRANS,        64,  16, FLY_GFX950,  "ds.read.tr16.b64",    HALVES(4), "(16,(16,4)):(16,(1,256))"},
  // The lane maps of gfx1250's 4- and 6-bit forms are unconfirmed, so they have no rows.
  {FLY_LDS_LOAD_TRANS,        64,  8,  FLY_GFX1250, "ds.load.tr8.b64",     WORDS(2),  "((8,2),(8,4,2)):((8,256),(1,64,512))"},
  {FLY_LDS_LOAD_TRANS,        128, 16, FLY_GFX1250, "ds.load.tr16.b128",   HALVES(8), "(8,(16,8)):(16,(1,128))"},
  {FLY_GLOBAL_LOAD_TRANS,     64,  8,  FLY_GFX12,   "global.load.tr.b64",  WORDS(2),  "(8,(8,8)):(8,(1,64))"},
  {FLY_GLOBAL_LOAD_TRANS,     128, 16, FLY_GFX12,   "global.load.tr.b128", HALVES(8), "(8,(16,8)):(16,(1,128))"},

  // Only the first eight lanes for each matrix give an address. In these layouts the others hold the rest of those rows.
  {FLY_LDMATRIX,              32,  0,  FLY_NVIDIA,  LDMATRIX "x1.b16",       WORDS(0), "(32,32):(32,1)", "((8,4),32):((128,32),1)"},
  {FLY_LDMATRIX,              64,  0,  FLY_NVIDIA,  LDMATRIX "x2.b16",       WORDS(2), "(32,(32,2)):(32,(1,1024))", "((16,2),64):((128,64),1)"},
  {FLY_LDMATRIX,              128, 0,  FLY_NVIDIA,  LDMATRIX "x4.b16",       WORDS(4), "(32,(32,4)):(32,(1,1024))"},
  {FLY_LDMATRIX_TRANS,        32,  16, FLY_NVIDIA,  LDMATRIX "x1.trans.b16", WORDS(0), "((4,8),(16,2)):((256,16),(1,128))", "((8,4),32):((128,32),1)"},
  {FLY_LDMATRIX_TRANS,        64,  16, FLY_NVIDIA,  LDMATRIX "x2.trans.b16", WORDS(2), "((4,8),(16,2,2)):((256,16),(1,128,1024))", "((16,2),64):((128,64),1)"},
  {FLY_LDMATRIX_TRANS,        128, 16, FLY_NVIDIA,  LDMATRIX "x4.trans.b16", WORDS(4), "((4,8),(16,2,4)):((256,16),(1,128,1024))"},
  {FLY_CP_ASYNC,              32,  0,  FLY_NVIDIA,  "llvm.nvvm.cp.async.ca.shared.global.4"},
  {FLY_CP_ASYNC,              64,  0,  FLY_NVIDIA,  "llvm.nvvm.cp.async.ca.shared.global.8"},
  {FLY_CP_ASYNC,              128, 0,  FLY_NVIDIA,  "llvm.nvvm.cp.async.cg.shared.global.16"},
  {FLY_TMA,                   0,   0,  FLY_NVIDIA,  "llvm.nvvm.cp.async.bulk.tensor"},

  // The first row that fits is taken, and a signless row also takes signed and unsigned integers.
  {FLY_BUFFER_ATOMIC, 32, FLY_ATOMIC_ADD, FLY_AMD,                ATOMIC "fadd",           {FLY_F32, 32}},
  {FLY_BUFFER_ATOMIC, 32, FLY_ATOMIC_ADD, FLY_GFX9 | FLY_GFX12,   ATOMIC "fadd",           {FLY_F16, 16, 2}},
  {FLY_BUFFER_ATOMIC, 32, FLY_ATOMIC_ADD, FLY_GFX950 | FLY_GFX12, ATOMIC "fadd",           {FLY_BF16, 16, 2}},
  {FLY_BUFFER_ATOMIC, 32, FLY_ATOMIC_MAX, FLY_RDNA | FLY_GFX1250, ATOMIC "fmax",           {FLY_F32, 32}},
  {FLY_BUFFER_ATOMIC, 32, FLY_ATOMIC_MAX, FLY_AMD,                ATOMIC_INTRINSIC "umax", {FLY_UNSIGNED, 32}},
  {FLY_BUFFER_ATOMIC, 32, FLY_ATOMIC_MIN, FLY_AMD,                ATOMIC "umin",           {FLY_UNSIGNED, 32}},
  {FLY_BUFFER_ATOMIC, 32, FLY_ATOMIC_MAX, FLY_AMD,                ATOMIC "smax",           WORDS(0)},
  {FLY_BUFFER_ATOMIC, 32, FLY_ATOMIC_MIN, FLY_AMD,                ATOMIC_INTRINSIC "smin", WORDS(0)},
  {FLY_BUFFER_ATOMIC, 32, FLY_ATOMIC_ADD, FLY_AMD,                ATOMIC_INTRINSIC "add",  WORDS(0)},
};
// clang-format on
const size_t flyCopyRowCount = FLY_COUNT(flyCopyRows);

static bool fits(const FlyCopyRow *row, const FlyAtomOp *op) {
  if (row->family != (flyIsTdm(op) ? FLY_TDM : op->family) || (row->bits && row->bits != op->bits))
    return false;
  if (op->family != FLY_BUFFER_ATOMIC)
    return row->detail == op->granule;
  return row->detail == op->atomic &&
         (flyNumberSame(row->value, op->element) ||
          (!flyIsFloat(op->element) && flyNumberSame(row->value, flyStorageOf(op->element))));
}

const FlyCopyRow *flyCopyRow(const FlyAtomOp *op) {
  for (const FlyCopyRow *row = flyCopyRows; row != flyCopyRows + flyCopyRowCount; ++row)
    if (fits(row, op))
      return row;
  return NULL;
}

static bool checkTdm(FlyAlgebra *alg, const FlyAtomOp *op) {
  if (!flyIsPowerOfTwo(op->warps))
    return flyRefuse(alg, "warps must be a power of two");
  if ((op->padInterval == 0) != (op->padAmount == 0))
    return flyRefuse(alg, "the pad interval and amount must both be 0 or both be positive");
  return op->padInterval == 0 || flyIsPowerOfTwo(op->padInterval) ||
         flyRefuse(alg, "the pad interval must be a power of two");
}

bool flyCopyOpCheck(FlyAlgebra *alg, const FlyAtomOp *op) {
  if (flyIsTdm(op))
    return checkTdm(alg, op);
  if (op->family == FLY_TMA)
    return op->swizzle == 0 || (op->swizzle >= 32 && flyIsPowerOfTwo(op->swizzle)) ||
           flyRefuse(alg, "swizzle must be 0, 32, 64 or 128");
  // Any atomic may be named; whether it exists is a question for the chip.
  if (op->family == FLY_BUFFER_ATOMIC || flyCopyRow(op))
    return true;
  FlyText forms = {alg->arena};
  for (const FlyCopyRow *row = flyCopyRows; row != flyCopyRows + flyCopyRowCount; ++row) {
    if (row->family != op->family)
      continue;
    flyTextPut(&forms, forms.length ? ", <" : "<");
    if (row->detail)
      flyTextFormat(&forms, "trans = %db, ", row->detail);
    flyTextFormat(&forms, "%d>", row->bits);
  }
  return flyRefuse(alg, "there is no %s; its forms are %s", flyAtomOpText(alg->arena, op),
                   flyTextString(&forms));
}

bool flyCopyCheckSpaces(FlyAlgebra *alg, const FlyAtomOp *op, FlySpace source,
                        FlySpace destination) {
  static const char *const names[] = {
      "generic", "global", "shared", "register", "#fly_rocdl.buffer_desc", "an unknown space"};
  const char *needed;
  bool right;
  switch (op->family) {
  case FLY_UNIVERSAL_COPY:
    return true;
  case FLY_UNIVERSAL_ATOMIC:
    needed = "to global, shared or generic memory";
    right = destination != FLY_REGISTER && destination != FLY_BUFFER;
    break;
  case FLY_BUFFER_COPY:
    needed = "from or to #fly_rocdl.buffer_desc";
    right = source == FLY_BUFFER || destination == FLY_BUFFER;
    break;
  case FLY_BUFFER_ATOMIC:
    needed = "to #fly_rocdl.buffer_desc";
    right = destination == FLY_BUFFER;
    break;
  case FLY_BUFFER_COPY_LDS:
  case FLY_BUFFER_LOAD_ASYNC_LDS:
    needed = "from #fly_rocdl.buffer_desc to shared";
    right = source == FLY_BUFFER && destination == FLY_SHARED;
    break;
  case FLY_GLOBAL_LOAD_ASYNC_LDS:
    needed = "from global to shared";
    right = source == FLY_GLOBAL && destination == FLY_SHARED;
    break;
  case FLY_CP_ASYNC:
    needed = "from global or #fly_rocdl.buffer_desc to shared";
    right = (source == FLY_GLOBAL || source == FLY_BUFFER) && destination == FLY_SHARED;
    break;
  case FLY_GLOBAL_LOAD_TRANS:
    needed = "from global";
    right = source == FLY_GLOBAL;
    break;
  case FLY_TMA:
  case FLY_TDM:
  case FLY_TENSOR_LOAD:
  case FLY_TENSOR_STORE:
    needed = "between global and shared";
    right = (source == FLY_GLOBAL && destination == FLY_SHARED) ||
            (source == FLY_SHARED && destination == FLY_GLOBAL);
    break;
  default:
    needed = "from shared";
    right = source == FLY_SHARED;
  }
  return right || flyRefuse(alg, "%s copies %s, not from %s to %s", flyAtomOpText(alg->arena, op),
                            needed, names[source], names[destination]);
}

int64_t flyCopyLaneStride(const FlyAtomOp *op) {
  bool intoLds = op->family == FLY_BUFFER_COPY_LDS || op->family == FLY_BUFFER_LOAD_ASYNC_LDS ||
                 op->family == FLY_GLOBAL_LOAD_ASYNC_LDS;
  return !intoLds ? 0 : op->bits <= 32 ? 4 : 16;
}

const FlyLayout *flyCopyLayout(FlyAlgebra *alg, const FlyAtomOp *op, int64_t valueBits,
                               bool destination) {
  const FlyCopyRow *row = flyCopyRow(op);
  const FlyLayout *bits = flyConstantLayout(alg, op->bits ? op->bits : 1, 1);
  const FlyLayout *layout = flyPair(alg, flyConstantLayout(alg, 1, 1), bits);
  if (row && row->destination) {
    const char *text = !destination && row->source ? row->source : row->destination;
    layout = flyParseLayout(&(FlyParser){alg, text, text + strlen(text)});
    int64_t threads = flySize(alg, flyMode(layout, 0)).value;
    if (!destination && !row->source)
      layout = flyPair(alg, flyConstantLayout(alg, threads, op->bits), bits);
    if ((op->granule ? op->granule : 32) % valueBits)
      flyRefuse(alg, "%s would tear values of %d bits apart", flyAtomOpText(alg->arena, op),
                (int)valueBits);
  }
  return flyLayoutRecast(alg, layout, 1, valueBits);
}
