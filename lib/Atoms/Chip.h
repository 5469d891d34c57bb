// The chips that Fly compiles for, as data.

#ifndef FLY_ATOMS_CHIP_H
#define FLY_ATOMS_CHIP_H

#include "Support/Text.h"

// One bit a chip, so that a table row can name all the chips that have it.
typedef unsigned FlyChipSet;
enum {
  FLY_GFX942 = 1,
  FLY_GFX950 = 2,
  FLY_GFX1100 = 4,
  FLY_GFX1201 = 8,
  FLY_GFX1250 = 16,
  FLY_SM_90 = 32,
  FLY_GFX9 = FLY_GFX942 | FLY_GFX950,
  FLY_RDNA = FLY_GFX1100 | FLY_GFX1201,
  FLY_GFX12 = FLY_GFX1201 | FLY_GFX1250,
  FLY_AMD = FLY_GFX9 | FLY_RDNA | FLY_GFX1250,
  FLY_NVIDIA = FLY_SM_90,
  FLY_ALL_CHIPS = FLY_AMD | FLY_NVIDIA,
};

typedef struct FlyChip {
  const char *name;
  FlyChipSet bit;
  unsigned waveSize;
  unsigned ldsBytes;     // that one workgroup may use
  unsigned ldsPoolBytes; // shared by the workgroups of four SIMDs
  unsigned ldsGranule;   // a workgroup's LDS is rounded up to this
  unsigned registerFile; // vector registers for each lane of a SIMD
  unsigned registerGranule;
  unsigned maxWavesPerSimd;
  uint32_t bufferFlags; // of a raw descriptor with bounds checking on
} FlyChip;

enum { FLY_CHIP_COUNT = 6 };
extern const FlyChip flyChips[FLY_CHIP_COUNT];

static inline bool flyIsNvidia(const FlyChip *chip) { return chip->bit & FLY_NVIDIA; }

// Null if no chip has that name.
const FlyChip *flyChipFind(const char *name, size_t length);
// As in "gfx942, gfx950 and gfx1201".
const char *flyChipSetNames(FlyArena *arena, FlyChipSet chips);
const char *flyUnknownChipMessage(FlyArena *arena, const char *name);

#endif
