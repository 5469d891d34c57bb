// Ranks blocks so that diverged lanes rejoin as early as they can.
//
// A wave always runs the lanes that wait at the lowest rank. Ranks follow reverse post-order, with
// each loop kept together, and with one more rank after a loop's body for the lanes that go round
// again. Lanes thus meet at a branch's post-dominator at the latest, and a loop's exit waits for
// all of them. The order never changes what one lane computes, so irreducible flow is safe too.

#include "Sim/Decoder.h"

enum { NONE = -1 };

typedef struct Node {
  FLY_ARRAY(int) predecessors;
  int loop;               // the header of the innermost other loop around it
  FLY_ARRAY(int) members; // of the loop that it heads, in order, without those of inner loops
} Node;

typedef struct Visit {
  LLVMBasicBlockRef block;
  unsigned successorsLeft;
} Visit;

static Visit beginVisit(LLVMBasicBlockRef block) {
  return (Visit){block, LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(block))};
}

static void listInReversePostOrder(FlyArena *arena, FlySimBlockOrder *order,
                                   LLVMBasicBlockRef entry) {
  FLY_ARRAY(Visit) stack = {0};
  FLY_ARRAY(LLVMBasicBlockRef) finished = {0};
  FlyMap seen = {0};
  FLY_PUSH(arena, stack, beginVisit(entry));
  while (stack.count) {
    Visit *top = &stack.items[stack.count - 1];
    if (top->successorsLeft == 0) {
      FLY_PUSH(arena, finished, top->block);
      --stack.count;
      continue;
    }
    LLVMBasicBlockRef next =
        LLVMGetSuccessor(LLVMGetBasicBlockTerminator(top->block), --top->successorsLeft);
    if (!flyMapGet(&seen, flyPointerKey(next))) {
      flyMapSet(arena, &seen, flyPointerKey(next), next);
      FLY_PUSH(arena, stack, beginVisit(next));
    }
  }
  while (finished.count) {
    LLVMBasicBlockRef block = finished.items[--finished.count];
    flyMapSet(arena, &order->indices, flyPointerKey(block), (void *)order->blocks.count);
    FLY_PUSH(arena, order->blocks, block);
  }
}

uint32_t flySimBlockIndex(const FlySimBlockOrder *order, LLVMBasicBlockRef block) {
  return (uint32_t)(uintptr_t)flyMapGet(&order->indices, flyPointerKey(block));
}

// Walks back from the edges that return to `header`. Inner loops are already known.
static void findLoop(FlyArena *arena, Node *nodes, int header) {
  FLY_ARRAY(int) work = {0};
  FLY_FOR_EACH (source, nodes[header].predecessors)
    FLY_PUSH(arena, work, *source);
  while (work.count) {
    int node = work.items[--work.count];
    while (nodes[node].loop != NONE)
      node = nodes[node].loop;
    if (node <= header)
      continue;
    nodes[node].loop = header;
    FLY_FOR_EACH (source, nodes[node].predecessors)
      FLY_PUSH(arena, work, *source);
  }
}

static uint32_t assignRanks(FlySimBlockOrder *order, Node *nodes, int node, uint32_t rank) {
  order->ranks[node] = rank++;
  FLY_FOR_EACH (member, nodes[node].members)
    rank = assignRanks(order, nodes, *member, rank);
  order->repeatRanks[node] = rank++;
  return rank;
}

FlySimBlockOrder flySimOrderBlocks(FlyArena *arena, LLVMValueRef function) {
  FlySimBlockOrder order = {0};
  listInReversePostOrder(arena, &order, LLVMGetEntryBasicBlock(function));
  int count = (int)order.blocks.count;
  Node *nodes = FLY_NEW_ARRAY(arena, Node, count);
  for (int i = 0; i < count; ++i) {
    nodes[i].loop = NONE;
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(order.blocks.items[i]);
    for (unsigned s = 0; s < LLVMGetNumSuccessors(terminator); ++s) {
      Node *target = &nodes[flySimBlockIndex(&order, LLVMGetSuccessor(terminator, s))];
      FLY_PUSH(arena, target->predecessors, i);
    }
  }
  for (int header = count - 1; header > 0; --header)
    findLoop(arena, nodes, header);
  // Nothing returns to the entry, so it can stand for a loop around everything.
  for (int i = 1; i < count; ++i)
    FLY_PUSH(arena, nodes[nodes[i].loop == NONE ? 0 : nodes[i].loop].members, i);
  order.ranks = FLY_NEW_ARRAY(arena, uint32_t, count);
  order.repeatRanks = FLY_NEW_ARRAY(arena, uint32_t, count);
  assignRanks(&order, nodes, 0, 0);
  return order;
}
