#include "Atoms/Chip.h"

#include "Support/Spelling.h"

#include <string.h>

enum { KIB = 1024 };

const FlyChip flyChips[FLY_CHIP_COUNT] = {
    {"gfx942", FLY_GFX942, 64, 64 * KIB, 64 * KIB, 512, 512, 8, 8, 0x00027000},
    {"gfx950", FLY_GFX950, 64, 160 * KIB, 160 * KIB, 1280, 512, 8, 8, 0x00027000},
    {"gfx1100", FLY_GFX1100, 32, 64 * KIB, 128 * KIB, 512, 1536, 24, 16, 0x31027000},
    {"gfx1201", FLY_GFX1201, 32, 64 * KIB, 128 * KIB, 512, 1536, 24, 16, 0x31027000},
    {"gfx1250", FLY_GFX1250, 32, 320 * KIB, 320 * KIB, 2048, 1024, 16, 16, 0},
    {"sm_90", FLY_SM_90, 32, 227 * KIB, 228 * KIB, 128, 512, 8, 16, 0},
};

const FlyChip *flyChipFind(const char *name, size_t length) {
  for (const FlyChip *chip = flyChips; chip != flyChips + FLY_CHIP_COUNT; ++chip)
    if (strlen(chip->name) == length && memcmp(chip->name, name, length) == 0)
      return chip;
  return NULL;
}

const char *flyChipSetNames(FlyArena *arena, FlyChipSet chips) {
  FlyText names = {arena};
  for (const FlyChip *chip = flyChips; chip != flyChips + FLY_CHIP_COUNT; ++chip) {
    if (!(chips & chip->bit))
      continue;
    chips &= ~chip->bit;
    if (names.length)
      flyTextPut(&names, chips ? ", " : " and ");
    flyTextPut(&names, chip->name);
  }
  return flyTextString(&names);
}

const char *flyUnknownChipMessage(FlyArena *arena, const char *name) {
  const char *known = flyChipSetNames(arena, FLY_ALL_CHIPS);
  FlySpelling spelling = {name};
  for (const FlyChip *chip = flyChips; chip != flyChips + FLY_CHIP_COUNT; ++chip)
    flySpellingOffer(&spelling, chip->name);
  return *name ? flyFormat(arena, "unknown target '%s'; the targets are %s%s", name, known,
                           flySpellingHint(arena, &spelling, ""))
               : flyFormat(arena, "no target is given; the targets are %s", known);
}
