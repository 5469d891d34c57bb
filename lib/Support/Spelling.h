// Suggesting the name that a mistyped one was meant to be.

#ifndef FLY_SUPPORT_SPELLING_H
#define FLY_SUPPORT_SPELLING_H

#include "Support/Text.h"

// Start with `FlySpelling spelling = {typed};`, and offer it every known name.
typedef struct FlySpelling {
  const char *typed, *nearest;
  size_t distance;
} FlySpelling;

void flySpellingOffer(FlySpelling *spelling, const char *name);
// As in "; did you mean '@name'?", or empty if no name is near.
const char *flySpellingHint(FlyArena *arena, const FlySpelling *spelling, const char *sigil);

#endif
