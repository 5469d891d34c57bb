// fly-promote-regmem-to-vectorssa: walks the code in order, knowing which value holds each cell of
// each allocation. A store changes that knowledge and a load reads it. What is stored within a
// region op, or within a region of several blocks, is added to the values that it carries.

#include "Transforms/Common/Builder.h"
#include "Transforms/Promotion/Allocations.h"

#include <stdlib.h>

// An element of a value. With no value, the cell is undefined.
typedef struct Cell {
  MlirValue source;
  int64_t index;
} Cell;

typedef struct Contents {
  Cell *cells;     // when split
  MlirValue whole; // otherwise; null while undefined
  bool allocated;  // the walk has passed the allocating op
} Contents;

typedef struct Promoter {
  FlyBuilder builder;
  FlyAllocations found;
  Contents *contents;
  bool split;
} Promoter;

typedef struct Piece {
  const FlyAllocation *allocation;
  int64_t first, count;
} Piece;
typedef FLY_ARRAY(Piece) Pieces;

static MlirType typeOf(Promoter *p, Piece piece) {
  FlyNumber cell = piece.allocation->cell;
  return flyNumberType(&p->builder,
                       p->split ? flyRunOf(cell, piece.count) : flyVectorOf(cell, piece.count));
}

static MlirValue gather(Promoter *p, const Cell *cells, Piece piece) {
  FlyBuilder *b = &p->builder;
  FlyValueList parts = {0};
  for (int64_t i = 0, length; i < piece.count; i += length) {
    Cell start = cells[i];
    for (length = 1; i + length < piece.count; ++length)
      if (cells[i + length].source.ptr != start.source.ptr ||
          (start.source.ptr && cells[i + length].index != start.index + length))
        break;
    // Not poison, which would spread to defined neighbours when cells are recast to wider ones.
    FLY_PUSH(b->arena, parts,
             start.source.ptr
                 ? flyEmitSlice(b, start.source, start.index, length)
                 : flyEmit(b, "llvm.mlir.undef", typeOf(p, (Piece){piece.allocation, 0, length}),
                           FLY_NO_VALUES, FLY_NO_NAMED));
  }
  return parts.count == 1 ? parts.items[0] : flyEmitConcat(b, parts);
}

// Unless split, the only piece is the whole allocation.
static MlirValue get(Promoter *p, Piece piece) {
  Contents *contents = &p->contents[piece.allocation->number];
  if (p->split)
    return gather(p, contents->cells + piece.first, piece);
  return contents->whole.ptr ? contents->whole : flyEmitPoison(&p->builder, typeOf(p, piece));
}

static void set(Promoter *p, Piece piece, MlirValue value) {
  Contents *contents = &p->contents[piece.allocation->number];
  contents->whole = value;
  for (int64_t i = 0; p->split && i < piece.count; ++i)
    contents->cells[piece.first + i] = (Cell){value, i};
}

static void promoteAccess(Promoter *p, MlirOperation op, const FlyAccess *access) {
  FlyBuilder *b = &p->builder;
  const FlyAllocation *allocation = access->allocation;
  Piece whole = {allocation, 0, allocation->cellCount};
  Piece piece = {allocation, access->first, access->count};
  if (access->count == 0) {
    p->contents[allocation->number].allocated = true;
    return set(p, whole, (MlirValue){0});
  }
  if (access->stores) {
    MlirValue value =
        flyEmitBitcast(b, flyOperandAt(op, 0), flyRunOf(allocation->cell, piece.count));
    if (p->split)
      set(p, piece, value);
    else
      set(p, whole, flyEmitInsertSlice(b, value, get(p, whole), piece.first));
  } else {
    MlirValue value =
        p->split ? get(p, piece) : flyEmitSlice(b, get(p, whole), piece.first, piece.count);
    mlirValueReplaceAllUsesOfWith(flyResultOf(op),
                                  flyEmitBitcast(b, value, flyNumberOf(flyResultOf(op))));
  }
  mlirOperationDestroy(op);
}

// Where an access begins (+1) or ends (-1).
typedef struct Edge {
  const FlyAllocation *allocation;
  int64_t cell;
  int change;
} Edge;

static int compareEdges(const void *first, const void *second) {
  const Edge *a = first, *b = second;
  if (a->allocation != b->allocation)
    return a->allocation->number < b->allocation->number ? -1 : 1;
  return (a->cell > b->cell) - (a->cell < b->cell);
}

// What has to be carried through `op`, or through just one of its regions if that is given: the
// stored cells of the allocations that outlive a block there, cut wherever a store begins or ends.
static Pieces piecesToCarry(Promoter *p, MlirOperation op, MlirRegion region) {
  FlyArena *arena = p->builder.arena, scratch = {0};
  FLY_ARRAY(Edge) edges = {0};
  FlyOpList ops = flyOpsIn(&scratch, op);
  FLY_FOR_EACH (inner, ops) {
    const FlyAccess *access = flyMapGet(&p->found.accesses, flyPointerKey(inner->ptr));
    if (!access || (p->split ? !access->stores : access->count == 0))
      continue;
    const FlyAllocation *allocation = access->allocation;
    if (!p->contents[allocation->number].allocated &&
        mlirBlockGetParentRegion(mlirOperationGetBlock(allocation->op)).ptr != region.ptr)
      continue;
    FLY_PUSH(&scratch, edges, {allocation, p->split ? access->first : 0, 1});
    FLY_PUSH(&scratch, edges,
             {allocation, p->split ? access->first + access->count : allocation->cellCount, -1});
  }
  if (edges.items)
    qsort(edges.items, edges.count, sizeof(Edge), compareEdges);
  Pieces pieces = {0};
  int open = 0;
  FLY_FOR_EACH (edge, edges) {
    if (open > 0 && edge->allocation == edge[-1].allocation && edge->cell > edge[-1].cell)
      FLY_PUSH(arena, pieces, {edge->allocation, edge[-1].cell, edge->cell - edge[-1].cell});
    open += edge->change;
  }
  flyArenaRelease(&scratch);
  return pieces;
}

static FlyValueList withPieces(Promoter *p, FlyValueList values, Pieces pieces) {
  FLY_FOR_EACH (piece, pieces)
    FLY_PUSH(p->builder.arena, values, get(p, *piece));
  return values;
}

static void receivePieces(Promoter *p, MlirBlock block, Pieces pieces) {
  FLY_FOR_EACH (piece, pieces)
    set(p, *piece,
        mlirBlockAddArgument(block, typeOf(p, *piece),
                             mlirOperationGetLocation(piece->allocation->op)));
}

static void sendPieces(Promoter *p, MlirOperation end, Pieces toBlocks, Pieces toParent) {
  FlyArena *arena = p->builder.arena;
  flyInsertBefore(&p->builder, end);
  intptr_t successors = mlirOperationGetNumSuccessors(end), first, count;
  if (successors == 0 && toParent.count) {
    FlyValueList operands = withPieces(p, flyOperandsOf(arena, end), toParent);
    mlirOperationSetOperands(end, (intptr_t)operands.count, operands.items);
  }
  for (intptr_t i = 0; i < successors && toBlocks.count; ++i) {
    flyShimSuccessorOperands(end, i, &first, &count);
    FlyValueList passed = {0};
    for (intptr_t j = first; j < first + count; ++j)
      FLY_PUSH(arena, passed, flyOperandAt(end, j));
    passed = withPieces(p, passed, toBlocks);
    flyShimSetSuccessorOperands(end, i, (intptr_t)passed.count, passed.items);
  }
}

static void promoteOp(Promoter *p, MlirOperation op);

static void promoteRegion(Promoter *p, MlirOperation parent, MlirRegion region, Pieces yielded) {
  FlyBlockList blocks = flyBlocksOf(p->builder.arena, region);
  Pieces passed = blocks.count > 1 ? piecesToCarry(p, parent, region) : (Pieces){0};
  FLY_FOR_EACH (block, blocks) {
    if (block != blocks.items)
      receivePieces(p, *block, passed);
    for (MlirOperation op = mlirBlockGetFirstOperation(*block), next; op.ptr; op = next) {
      next = mlirOperationGetNextInBlock(op);
      promoteOp(p, op);
    }
    if (passed.count || yielded.count)
      sendPieces(p, mlirBlockGetTerminator(*block), passed, yielded);
  }
}

static void carryThrough(Promoter *p, MlirOperation op, Pieces pieces) {
  FlyBuilder *b = &p->builder;
  bool loops = flyOpIs(op, "scf.for") || flyOpIs(op, "scf.while");
  FlyValueList operands = flyOperandsOf(b->arena, op);
  FlyValueList before = withPieces(p, FLY_NO_VALUES, pieces);
  for (intptr_t i = 0; i < mlirOperationGetNumRegions(op); ++i) {
    MlirRegion region = mlirOperationGetRegion(op, i);
    if (!mlirRegionGetFirstBlock(region).ptr) {
      flyInsertAtEnd(b, flyAddBlock(region));
      flyEmit(b, "scf.yield", FLY_NO_TYPE, FLY_NO_VALUES, FLY_NO_NAMED);
    }
    if (loops)
      receivePieces(p, mlirRegionGetFirstBlock(region), pieces);
    for (size_t j = 0; !loops && j < pieces.count; ++j)
      set(p, pieces.items[j], before.items[j]);
    promoteRegion(p, op, region, pieces);
  }

  FlyTypeList types = flyResultTypesOf(b->arena, op);
  intptr_t own = (intptr_t)types.count;
  FLY_FOR_EACH (value, before) {
    FLY_PUSH(b->arena, types, mlirValueGetType(*value));
    if (loops)
      FLY_PUSH(b->arena, operands, *value);
  }
  MlirOperation rebuilt = flyRebuild(b, op, types, operands);
  for (intptr_t i = 0; i < own; ++i)
    mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(op, i),
                                  mlirOperationGetResult(rebuilt, i));
  for (size_t i = 0; i < pieces.count; ++i)
    set(p, pieces.items[i], mlirOperationGetResult(rebuilt, own + (intptr_t)i));
  mlirOperationDestroy(op);
}

static void promoteOp(Promoter *p, MlirOperation op) {
  const FlyAccess *access = flyMapGet(&p->found.accesses, flyPointerKey(op.ptr));
  flyInsertBefore(&p->builder, op);
  if (access) {
    // The op is about to go, and another may get its address.
    flyMapSet(p->builder.arena, &p->found.accesses, flyPointerKey(op.ptr), NULL);
    return promoteAccess(p, op, access);
  }
  intptr_t regions = mlirOperationGetNumRegions(op);
  Pieces pieces =
      regions && flyCarriesThroughRegions(op) ? piecesToCarry(p, op, (MlirRegion){0}) : (Pieces){0};
  if (pieces.count)
    return carryThrough(p, op, pieces);
  for (intptr_t i = 0; i < regions; ++i)
    promoteRegion(p, op, mlirOperationGetRegion(op, i), pieces);
}

bool flyRunPromoteRegMem(MlirOperation root, bool split) {
  FlyArena arena = {0};
  Promoter p = {flyBuilder(&arena, root), .split = split};
  flyEraseDeadOps(&arena, root);
  bool succeeded = flyFindAllocations(&arena, root, split, &p.found);
  if (succeeded && p.found.list.count) {
    p.contents = FLY_NEW_ARRAY(&arena, Contents, p.found.list.count);
    for (size_t i = 0; split && i < p.found.list.count; ++i)
      p.contents[i].cells = FLY_NEW_ARRAY(&arena, Cell, p.found.list.items[i]->cellCount);
    for (intptr_t i = 0; i < mlirOperationGetNumRegions(root); ++i)
      promoteRegion(&p, root, mlirOperationGetRegion(root, i), (Pieces){0});
    flyEraseDeadOps(&arena, root);
  }
  flyArenaRelease(&arena);
  return succeeded;
}
