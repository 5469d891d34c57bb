#include "Layout/Print.h"

static void printLeaf(FlyText *out, const FlyTuple *leaf) {
  FlyInt n = leaf->n;
  if (leaf->isNone) {
    flyTextPut(out, "*");
  } else if (flyIntIsStatic(n)) {
    flyTextPutInt(out, n.value);
  } else if (n.value == 1) {
    flyTextPut(out, n.width == 64 ? "?{i64}" : "?");
  } else {
    flyTextPut(out, n.width == 64 ? "?{i64 div=" : "?{div=");
    flyTextPutInt(out, n.value);
    flyTextPut(out, "}");
  }
  for (unsigned i = 0; i < leaf->basis.length; ++i) {
    flyTextPut(out, "E");
    flyTextPutInt(out, leaf->basis.indices[i]);
  }
}

static void printTree(FlyText *out, const FlyTuple *t, bool strides) {
  if (flyIsLeaf(t)) {
    printLeaf(out, strides && t->stride ? t->stride : t);
    return;
  }
  for (unsigned i = 0; i < t->count; ++i) {
    flyTextPut(out, i ? "," : "(");
    printTree(out, t->modes[i], strides);
  }
  flyTextPut(out, ")");
}

void flyTuplePrint(FlyText *out, const FlyTuple *t) {
  printTree(out, t, false);
  if (flyHasStrides(t)) {
    flyTextPut(out, ":");
    printTree(out, t, true);
  }
}

void flyTilePrint(FlyText *out, const FlyTile *tile) {
  if (tile->leaf) {
    flyTuplePrint(out, tile->leaf);
    return;
  }
  for (unsigned i = 0; i < tile->count; ++i) {
    flyTextPut(out, i ? "|" : "[");
    flyTilePrint(out, tile->modes[i]);
  }
  flyTextPut(out, "]");
}

void flySwizzlePrint(FlyText *out, FlySwizzle swizzle) {
  flyTextFormat(out, "S<%d,%d,%d>", swizzle.mask, swizzle.base, swizzle.shift);
}

static void printPath(FlyText *out, FlyPath path) {
  flyTextPut(out, "[");
  for (unsigned i = 0; i < path.length; ++i) {
    flyTextPut(out, i ? ", " : "");
    flyTextPutInt(out, path.indices[i]);
  }
  flyTextPut(out, "]");
}

void flyFunctionPrint(FlyText *out, const FlyFunction *f) {
  switch (f->kind) {
  case FLY_PLAIN_FUNCTION:
    flyTuplePrint(out, f->plain);
    break;
  case FLY_SWIZZLE_FUNCTION:
    flySwizzlePrint(out, f->swizzle);
    break;
  case FLY_COORD_SWIZZLE_FUNCTION:
    flyTextFormat(out, "CS<%d,%d,", f->coordSwizzle.mask, f->coordSwizzle.rowBase);
    printPath(out, f->coordSwizzle.row);
    flyTextFormat(out, ",%d,", f->coordSwizzle.columnBase);
    printPath(out, f->coordSwizzle.column);
    flyTextPut(out, ">");
    break;
  case FLY_COMPOSED_FUNCTION: {
    bool bracketed = f->outer->kind == FLY_COMPOSED_FUNCTION;
    flyFunctionPrint(out, f->inner);
    flyTextPut(out, " o ");
    flyTuplePrint(out, f->offset);
    flyTextPut(out, bracketed ? " o [" : " o ");
    flyFunctionPrint(out, f->outer);
    flyTextPut(out, bracketed ? "]" : "");
  }
  }
}

const char *flyTupleText(FlyArena *arena, const FlyTuple *t) {
  FlyText text = {arena};
  flyTuplePrint(&text, t);
  return flyTextString(&text);
}

const char *flyTileText(FlyArena *arena, const FlyTile *tile) {
  FlyText text = {arena};
  flyTilePrint(&text, tile);
  return flyTextString(&text);
}

const char *flyFunctionText(FlyArena *arena, const FlyFunction *f) {
  FlyText text = {arena};
  flyFunctionPrint(&text, f);
  return flyTextString(&text);
}
