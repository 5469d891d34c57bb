// The canonical text of tuples, layouts, tiles and index functions.

#ifndef FLY_LAYOUT_PRINT_H
#define FLY_LAYOUT_PRINT_H

#include "Layout/Function.h"

// A layout prints as shape:stride.
void flyTuplePrint(FlyText *out, const FlyTuple *t);
void flyTilePrint(FlyText *out, const FlyTile *tile);
void flySwizzlePrint(FlyText *out, FlySwizzle swizzle);
void flyFunctionPrint(FlyText *out, const FlyFunction *f);

const char *flyTupleText(FlyArena *arena, const FlyTuple *t);
const char *flyTileText(FlyArena *arena, const FlyTile *tile);
const char *flyFunctionText(FlyArena *arena, const FlyFunction *f);

#endif
