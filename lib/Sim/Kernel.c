// Decodes a kernel: its attributes, its blocks, and the edges and phis between them.

#include "Sim/Decoder.h"

#include <stdlib.h>

//===-- Attributes ------------------------------------------------------------------------------===

static const char *stringAttribute(FlySimDecoder *d, LLVMValueRef function, const char *name) {
  LLVMAttributeRef attribute =
      LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, name, strlen(name));
  unsigned length = 0;
  const char *text = attribute ? LLVMGetStringAttributeValue(attribute, &length) : "";
  return flyArenaString(d->arena, text, length);
}

// Leaves `numbers` as they are if the attribute is absent.
static void readNumbers(FlySimDecoder *d, LLVMValueRef function, const char *name,
                        unsigned *numbers, unsigned count) {
  const char *text = stringAttribute(d, function, name), *next = text;
  for (unsigned i = 0; *text && i < count; ++i) {
    char *end;
    numbers[i] = (unsigned)strtoul(next, &end, 10);
    if (end == next || *end != (i + 1 < count ? ',' : '\0')) {
      flySimFail(d, "\"%s\" must be %u numbers, not \"%s\"", name, count, text);
      return;
    }
    next = end + 1;
  }
}

static void readRequiredBlock(FlySimDecoder *d, LLVMValueRef function) {
  const char name[] = "reqd_work_group_size";
  LLVMContextRef context = d->module->context;
  size_t count;
  LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(function, &count);
  for (unsigned i = 0; i < count; ++i) {
    LLVMValueRef node =
        LLVMMetadataAsValue(context, LLVMValueMetadataEntriesGetMetadata(entries, i));
    if (LLVMValueMetadataEntriesGetKind(entries, i) !=
            LLVMGetMDKindIDInContext(context, name, strlen(name)) ||
        LLVMGetMDNodeNumOperands(node) != 3)
      continue;
    LLVMValueRef sizes[3];
    LLVMGetMDNodeOperands(node, sizes);
    for (unsigned axis = 0; axis < 3; ++axis)
      if (LLVMIsAConstantInt(sizes[axis]))
        d->kernel->requiredBlock[axis] = (unsigned)LLVMConstIntGetZExtValue(sizes[axis]);
  }
  LLVMDisposeValueMetadataEntries(entries);
}

// One to three sizes, of which those left out are 1.
static void readSizes(FlySimDecoder *d, LLVMValueRef function, const char *name,
                      unsigned sizes[3]) {
  const char *text = stringAttribute(d, function, name);
  unsigned count = 1;
  for (const char *next = text; *next; ++next)
    count += *next == ',' && count < 3;
  if (*text)
    sizes[1] = sizes[2] = 1;
  readNumbers(d, function, name, sizes, count);
}

static void readNvidiaAttributes(FlySimDecoder *d, LLVMValueRef function) {
  FlySimKernel *kernel = d->kernel;
  unsigned most[3] = {FLY_SIM_MAX_THREADS, 1, 1};
  readSizes(d, function, "nvvm.maxntid", most);
  double threads = (double)most[0] * most[1] * most[2];
  kernel->minThreads = 1;
  kernel->maxThreads = threads < FLY_SIM_MAX_THREADS ? (unsigned)threads : FLY_SIM_MAX_THREADS;
  readSizes(d, function, "nvvm.reqntid", kernel->requiredBlock);
  readSizes(d, function, "nvvm.cluster_dim", kernel->requiredCluster);
}

static void readAttributes(FlySimDecoder *d, LLVMValueRef function) {
  FlySimKernel *kernel = d->kernel;
  // Every level of LLVM's optimiser leaves this mark on a kernel, and MLIR does not.
  d->isOptimized = LLVMGetUnnamedAddress(function) != LLVMNoUnnamedAddr;
  const char *chip = stringAttribute(d, function, "target-cpu");
  // sm_90a is sm_90 with the instructions that later chips lack.
  bool isVariant = d->chip->bit == FLY_SIM_SM90 && strcmp(chip, "sm_90a") == 0;
  if (*chip && strcmp(chip, d->chip->name) != 0 && !isVariant)
    flySimFail(d, "it was compiled for %s, not for %s", chip, d->chip->name);
  if (flySimIsNvidia(d->chip)) {
    readNvidiaAttributes(d, function);
    return;
  }
  unsigned otherSize = d->chip->waveSize == 32 ? 64 : 32;
  if (strstr(stringAttribute(d, function, "target-features"),
             flyFormat(d->arena, "+wavefrontsize%u", otherSize)))
    flySimFail(d, "waves of %u lanes are not modelled on %s", otherSize, d->chip->name);

  unsigned threads[2] = {1, FLY_SIM_MAX_THREADS};
  readNumbers(d, function, "amdgpu-flat-work-group-size", threads, 2);
  kernel->minThreads = threads[0];
  kernel->maxThreads = threads[1] < FLY_SIM_MAX_THREADS ? threads[1] : FLY_SIM_MAX_THREADS;
  readRequiredBlock(d, function);
  readNumbers(d, function, "amdgpu-cluster-dims", kernel->requiredCluster, 3);
  // LLVM's way to say that the launch decides.
  if (kernel->requiredCluster[0] == 1024)
    memset(kernel->requiredCluster, 0, sizeof kernel->requiredCluster);
}

//===-- Phis and edges --------------------------------------------------------------------------===

#define FOR_EACH_PHI(phi, block)                                                                   \
  for (LLVMValueRef phi = LLVMGetFirstInstruction(block); LLVMIsAPHINode(phi);                     \
       (phi) = LLVMGetNextInstruction(phi))

// The rows that edges write. They hold a vector packed, as loads and matrix instructions do.
static FlySimRows phiRows(FlySimDecoder *d, LLVMValueRef phi) {
  FlyKey key = {{(uintptr_t)phi, 1}};
  const FlySimRows *known = flyMapGet(&d->values, key);
  if (known)
    return *known;
  LLVMTypeRef type = LLVMTypeOf(phi);
  FlySimShape shape = flySimShape(d, type);
  unsigned count =
      flySimIsAggregate(type) ? flySimRowCount(d, type) : flySimLimbs(shape.bits * shape.count);
  FlySimRowList list = {0};
  for (unsigned i = 0; i < count; ++i) {
    FLY_PUSH(d->arena, list, flySimNewRow(d));
    d->rows.items[list.items[i]].isPhi = true;
  }
  FlySimRows rows = flySimListRows(list);
  flyMapSet(d->arena, &d->values, key, flyArenaCopy(d->arena, &rows, sizeof rows));
  return rows;
}

static FlySimRows decodePhi(FlySimDecoder *d, LLVMValueRef phi) {
  FlySimRows rows = phiRows(d, phi);
  return flySimIsAggregate(LLVMTypeOf(phi)) ? rows : flySimUnpack(d, rows, flySimShapeOf(d, phi));
}

static FlySimRows incomingRows(FlySimDecoder *d, LLVMValueRef phi, LLVMBasicBlockRef source) {
  unsigned index = 0;
  while (LLVMGetIncomingBlock(phi, index) != source)
    ++index;
  return flySimIsAggregate(LLVMTypeOf(phi)) ? flySimOperand(d, phi, index)
                                            : flySimPackedOperand(d, phi, index);
}

static FlySimEdge decodeEdge(FlySimDecoder *d, const FlySimBlockOrder *order,
                             LLVMBasicBlockRef target, FlySimRow condition) {
  FlySimRowList from = {0}, to = {0};
  FOR_EACH_PHI (phi, target) {
    if (!flySimCheckType(d, LLVMTypeOf(phi)))
      break;
    flySimAppend(d, &from, incomingRows(d, phi, order->blocks.items[d->block]));
    flySimAppend(d, &to, phiRows(d, phi));
  }
  uint32_t index = flySimBlockIndex(order, target);
  FlySimEdge edge = {index,     index > d->block ? order->ranks[index] : order->repeatRanks[index],
                     condition, from.items,
                     to.items,  (uint32_t)to.count};
  FLY_FOR_EACH (row, from)
    edge.copiesOverlap |= d->rows.items[*row].isPhi;
  return edge;
}

static void decodeTerminator(FlySimDecoder *d, const FlySimBlockOrder *order, LLVMValueRef last) {
  FlySimBlock *block = &d->kernel->blocks[d->block];
  LLVMOpcode opcode = LLVMGetInstructionOpcode(last);
  if (opcode == LLVMUnreachable)
    flySimEmitCheck(d, flySimWord(d, 0), "the kernel reached code that is marked unreachable");
  else if (opcode != LLVMRet && opcode != LLVMBr && opcode != LLVMSwitch)
    flySimFail(d, "this terminator is not modelled");
  if (d->failed)
    return;

  unsigned count = block->edgeCount = LLVMGetNumSuccessors(last);
  block->edges = FLY_NEW_ARRAY(&d->module->arena, FlySimEdge, count);
  for (unsigned i = 0; i < count; ++i) {
    // A switch lists its default first.
    unsigned successor = opcode == LLVMSwitch ? (i + 1) % count : i;
    FlySimRow condition = flySimWord(d, 1);
    if (i + 1 < count && opcode == LLVMBr)
      condition = flySimValue(d, LLVMGetCondition(last)).at[0];
    else if (i + 1 < count)
      condition = flySimCompare(d, LLVMIntEQ, flySimShapeOf(d, LLVMGetOperand(last, 0)).bits,
                                flySimOperand(d, last, 0),
                                flySimValue(d, LLVMGetSwitchCaseValue(last, successor)));
    block->edges[i] = decodeEdge(d, order, LLVMGetSuccessor(last, successor), condition);
  }
}

//===-- Blocks ----------------------------------------------------------------------------------===

static bool checkTypes(FlySimDecoder *d, LLVMValueRef instruction) {
  for (int i = 0; i < LLVMGetNumOperands(instruction); ++i) {
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(instruction, i));
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind != LLVMLabelTypeKind && kind != LLVMMetadataTypeKind && !flySimCheckType(d, type))
      return false;
  }
  return flySimCheckType(d, LLVMTypeOf(instruction));
}

static void decodeInstruction(FlySimDecoder *d, const FlySimBlockOrder *order, LLVMValueRef value) {
  d->instruction = value;
  FLY_PUSH(&d->module->arena, d->kernel->sites, value);
  if (d->kernel->sites.count >> FLY_SIM_SITE_BITS)
    flySimFail(d, "kernels of %d instructions or more are not modelled", 1 << FLY_SIM_SITE_BITS);
  if (d->failed || !checkTypes(d, value))
    return;
  if (LLVMIsATerminatorInst(value)) {
    decodeTerminator(d, order, value);
    return;
  }
  FlySimRows rows = LLVMIsAPHINode(value)
                        ? decodePhi(d, value)
                        : flySimDecodeOperation(d, value, LLVMGetInstructionOpcode(value));
  if (rows.count != flySimRowCount(d, LLVMTypeOf(value)))
    flySimFail(d, "a result of type %s is not modelled for this instruction",
               flySimTypeName(d->arena, LLVMTypeOf(value)));
  flySimDefine(d, value, rows);
}

static void decodeBlock(FlySimDecoder *d, const FlySimBlockOrder *order) {
  FlySimBlock *block = &d->kernel->blocks[d->block];
  block->firstSite = (uint32_t)d->kernel->sites.count;
  for (LLVMValueRef value = LLVMGetFirstInstruction(order->blocks.items[d->block]);
       value && !d->failed; value = LLVMGetNextInstruction(value))
    decodeInstruction(d, order, value);
  block->siteCount = (uint32_t)d->kernel->sites.count - block->firstSite;
  block->opCount = (uint32_t)d->ops.count;
  block->ops = FLY_NEW_ARRAY(d->arena, FlySimOp, block->opCount);
  for (size_t i = 0; i < d->ops.count; ++i)
    block->ops[i] = *d->ops.items[i];
  d->ops.count = 0;
}

void flySimDecodeKernel(FlySimDecoder *d, LLVMValueRef function) {
  FlySimModule *module = d->module;
  FlySimKernel *kernel = d->kernel = FLY_NEW(&module->arena, FlySimKernel);
  size_t length;
  const char *name = LLVMGetValueName2(function, &length);
  kernel->module = module;
  kernel->signature.name = flyArenaString(&module->arena, name, length);
  kernel->signature.waveSize = d->chip->waveSize;
  readAttributes(d, function);
  flySimDecodeArguments(d, function);

  FlySimBlockOrder order = flySimOrderBlocks(d->arena, function);
  kernel->blockCount = order.blocks.count;
  kernel->blocks = FLY_NEW_ARRAY(&module->arena, FlySimBlock, kernel->blockCount);
  for (d->block = 0; d->block < kernel->blockCount && !d->failed; ++d->block)
    decodeBlock(d, &order);
  if (d->failed)
    return;
  flySimPlaceDynamicLds(d);
  flySimAssignRegisters(d);
  FLY_PUSH(&module->arena, module->kernels, kernel);
}
