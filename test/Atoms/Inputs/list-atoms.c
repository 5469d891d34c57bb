// Prints every operation that a row of the atom tables stands for, a line each, with tabs between:
// the type, its chips, and its (thread, value) layouts.

#include "Atoms/Atom.h"
#include "Layout/Print.h"

#include <stdio.h>

static void printHead(FlyAlgebra *alg, const FlyAtomOp *op, FlyChipSet chips) {
  printf("%s\t%s", flyAtomOpText(alg->arena, op), flyChipSetNames(alg->arena, chips));
}

static FlyNumber inputType(int index) {
  return index < 2 ? flyIntNumber(index ? 8 : 4)
                   : flyFloatNumber((FlyNumberKind)(FLY_F64 + index - 2));
}

static void listMma(FlyAlgebra *alg, const FlyMmaRow *row) {
  enum { INPUT_TYPES = 2 + FLY_NUMBER_KIND_COUNT - FLY_F64 };
  FlyNumber c =
      row->accumulator == FLY_SIGNLESS ? flyIntNumber(32) : flyFloatNumber(row->accumulator);
  for (int i = 0; i < INPUT_TYPES * INPUT_TYPES; ++i) {
    FlyAtomOp op = {row->family, .extents = {row->m, row->n, row->k},
                    .operands = {inputType(i / INPUT_TYPES), inputType(i % INPUT_TYPES), c},
                    .blockSize = row->family == FLY_WMMA_SCALE ? 32 : 0};
    if (!flyMmaRowTakes(row, op.operands[0]) || !flyMmaRowTakes(row, op.operands[1]))
      continue;
    printHead(alg, &op, row->chips);
    for (FlyMmaOperand operand = FLY_MMA_A; operand <= FLY_MMA_C; ++operand)
      printf("\t%s", flyTupleText(alg->arena, flyMmaLayout(alg, &op, operand)));
    puts("");
  }
}

static void listCopy(FlyAlgebra *alg, const FlyCopyRow *row) {
  bool atomic = row->family == FLY_BUFFER_ATOMIC || row->family == FLY_UNIVERSAL_ATOMIC;
  FlyAtomOp op = {row->family, row->bits ? row->bits : 128, .rank = 1, .warps = 1, .box = {32}};
  *(atomic ? &op.atomic : &op.granule) = row->detail;
  if (atomic)
    op.element = row->value.kind ? row->value : flyFloatNumber(FLY_F32);
  printHead(alg, &op, row->chips);
  for (int side = 0; side < 2; ++side)
    printf("\t%s",
           flyTupleText(alg->arena, flyCopyLayout(alg, &op, op.granule ? op.granule : 32, side)));
  puts("");
}

int main(void) {
  FlyArena arena = {0};
  FlyAlgebra alg = {&arena};
  for (size_t i = 0; i < flyMmaRowCount; ++i)
    listMma(&alg, &flyMmaRows[i]);
  for (size_t i = 0; i < flyCopyRowCount; ++i)
    listCopy(&alg, &flyCopyRows[i]);
  flyArenaRelease(&arena);
  return alg.error != NULL;
}
