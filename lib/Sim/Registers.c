// Drops the ops whose results nothing uses, and gives each row a place in a wave's registers.
// Rows that never leave their block share places, which keeps a wave's state in the host's cache.

#include "Sim/Decoder.h"

typedef struct Life {
  bool isUsed, outlivesBlock, isPlaced;
  uint32_t lastUse; // the index of an op in its block, or past them all for an edge
  FlySimRow place;
} Life;

typedef struct Allocator {
  FlySimDecoder *d;
  Life *lives;
  FLY_ARRAY(FlySimRow) freePlaces;
} Allocator;

// Uses are met last first.
static void noteUse(Allocator *a, FlySimRow row, uint32_t block, uint32_t position) {
  Life *life = &a->lives[row];
  if (!life->isUsed)
    life->lastUse = position;
  life->isUsed = true;
  life->outlivesBlock |= a->d->rows.items[row].block != block;
}

// An op that is not needed loses its handler.
static void findUses(Allocator *a, uint32_t index) {
  FlySimBlock *block = &a->d->kernel->blocks[index];
  for (FlySimEdge *edge = block->edges; edge != block->edges + block->edgeCount; ++edge) {
    noteUse(a, edge->condition, index, UINT32_MAX);
    for (uint32_t i = 0; i < edge->copyCount; ++i)
      noteUse(a, edge->from[i], index, UINT32_MAX);
  }
  for (uint32_t position = block->opCount; position-- > 0;) {
    FlySimOp *op = &block->ops[position];
    bool needed = op->hasEffect;
    for (uint32_t i = 0; i < op->outCount; ++i)
      needed |= a->lives[op->out[i]].isUsed;
    if (!needed)
      op->run = NULL;
    for (uint32_t i = 0; needed && i < op->inCount; ++i)
      noteUse(a, op->in[i], index, position);
  }
}

static FlySimRow place(Allocator *a, FlySimRow row) {
  Life *life = &a->lives[row];
  if (life->isPlaced)
    return life->place;
  life->isPlaced = true;
  if (!life->outlivesBlock && a->freePlaces.count)
    return life->place = a->freePlaces.items[--a->freePlaces.count];
  life->place = (FlySimRow)a->d->kernel->registerWords;
  a->d->kernel->registerWords += a->d->chip->waveSize;
  return life->place;
}

static FlySimRow *placeAll(Allocator *a, const FlySimRow *rows, uint32_t count) {
  FlySimKernel *kernel = a->d->kernel;
  FlySimRow *places = FLY_NEW_ARRAY(&a->d->module->arena, FlySimRow, count);
  for (uint32_t i = 0; i < count; ++i)
    places[i] = place(a, rows[i]);
  if (kernel->scratchWords < (size_t)count * a->d->chip->waveSize)
    kernel->scratchWords = (size_t)count * a->d->chip->waveSize;
  return places;
}

static void releaseDead(Allocator *a, const FlySimRow *rows, uint32_t count, uint32_t position) {
  for (uint32_t i = 0; i < count; ++i) {
    Life *life = &a->lives[rows[i]];
    if (life->isPlaced && !life->outlivesBlock && (!life->isUsed || life->lastUse == position)) {
      life->isPlaced = false;
      FLY_PUSH(a->d->arena, a->freePlaces, life->place);
    }
  }
}

static void placeOps(Allocator *a, FlySimBlock *block) {
  uint32_t kept = 0;
  for (uint32_t position = 0; position < block->opCount; ++position) {
    FlySimOp op = block->ops[position];
    if (!op.run)
      continue;
    FlySimOp *placed = &block->ops[kept++];
    *placed = op;
    placed->in = placeAll(a, op.in, op.inCount);
    placed->out = placeAll(a, op.out, op.outCount);
    for (uint32_t i = 0; i < op.outCount; ++i)
      placed->outlivesBlock |= a->lives[op.out[i]].outlivesBlock;
    releaseDead(a, op.in, op.inCount, position);
    releaseDead(a, op.out, op.outCount, position);
  }
  block->opCount = kept;
  block->ops = flyArenaCopy(&a->d->module->arena, block->ops, kept * sizeof *block->ops);
}

static void placeEdges(Allocator *a, FlySimBlock *block) {
  FlySimEdge *old = flyArenaCopy(a->d->arena, block->edges, block->edgeCount * sizeof *old);
  for (uint32_t i = 0; i < block->edgeCount; ++i) {
    block->edges[i].condition = place(a, old[i].condition);
    block->edges[i].from = placeAll(a, old[i].from, old[i].copyCount);
    block->edges[i].to = placeAll(a, old[i].to, old[i].copyCount);
  }
  for (uint32_t i = 0; i < block->edgeCount; ++i) {
    releaseDead(a, &old[i].condition, 1, UINT32_MAX);
    releaseDead(a, old[i].from, old[i].copyCount, UINT32_MAX);
  }
}

void flySimAssignRegisters(FlySimDecoder *d) {
  FlySimKernel *kernel = d->kernel;
  Allocator a = {d, FLY_NEW_ARRAY(d->arena, Life, d->rows.count)};
  for (size_t row = 0; row < d->rows.count; ++row)
    a.lives[row].outlivesBlock = d->rows.items[row].isUniform || d->rows.items[row].isPhi;
  for (size_t index = kernel->blockCount; index-- > 0;)
    findUses(&a, (uint32_t)index);

  size_t kept = 0;
  for (size_t i = 0; i < kernel->uniforms.count; ++i) {
    FlySimUniform uniform = kernel->uniforms.items[i];
    if (!a.lives[uniform.row].isUsed)
      continue;
    uniform.row = place(&a, uniform.row);
    kernel->uniforms.items[kept++] = uniform;
  }
  kernel->uniforms.count = kept;
  for (size_t index = 0; index < kernel->blockCount; ++index) {
    placeOps(&a, &kernel->blocks[index]);
    placeEdges(&a, &kernel->blocks[index]);
  }
}
