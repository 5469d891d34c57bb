// What `fly layout` shows: grids of labelled, coloured cells.

#ifndef FLY_TOOLS_FLY_PICTURE_H
#define FLY_TOOLS_FLY_PICTURE_H

#include "Dialect/Ops.h"

enum { FLY_MAX_CELLS = 1 << 14 };

typedef struct FlyCell {
  const char *label; // null for a cell that nothing holds
  int64_t colour;    // cells of one number have one colour, and near numbers differ
} FlyCell;

typedef struct FlyPicture {
  const char *title;
  int64_t rows, columns;
  FlyCell *cells; // in colex order
} FlyPicture;

typedef FLY_ARRAY(FlyPicture) FlyPictures;

// Pictures.c. After a refusal the results are empty.

// None for a value that has no picture.
FlyPictures flyPicturesOf(FlyAlgebra *alg, const FlyValue *v);
// Mode 0 goes down, and the other modes across. Runs of `run` offsets have one colour.
FlyPicture flyPictureOfLayout(FlyAlgebra *alg, const FlyFunction *layout, int64_t run);

// Which element of a tile each value of each thread is.
typedef struct FlyOwnership {
  int64_t rows, columns, threads, values;
  int64_t *elements; // colex indices in the tile, thread by thread
} FlyOwnership;

// Of a tiled copy's source or destination, or an operand of a matrix atom, tiled or not. A shape
// may be given, which the tile is then repeated over.
FlyOwnership flyOwnershipOf(FlyAlgebra *alg, const FlyValue *v, int side, const FlyLayout *shape);

// Drawing.c

void flyDrawText(FlyText *out, FlyPicture picture, bool hasColour);
void flyDrawSvg(FlyText *out, FlyPictures pictures);

// Banks.c

typedef struct FlyBankQuestion {
  const FlyChip *chip;
  const FlyFunction *layout;
  const FlyValue *access; // null if the layout itself goes from (lane, value)
  int side;
  FlyNumber element;
  bool writes;
} FlyBankQuestion;

// Says how many conflicts there are, and which swizzle has fewer.
FlyPictures flyExplainBanks(FlyAlgebra *alg, FlyBankQuestion question, FlyText *out);

#endif
