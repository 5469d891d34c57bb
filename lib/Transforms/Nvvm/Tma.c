// The tensor copy engine. The host has the runtime encode a tensor map into the atom's first field,
// and a kernel gives the engine the address of the argument that brought it.

#include "Transforms/Nvvm/Nvvm.h"

#include <mlir-c/Dialect/LLVM.h>

enum { MAP_BITS = 1024, MAP_ALIGNMENT = 64, SHARED_CLUSTER_SPACE = 7 };

static MlirType pointerIn(FlyBuilder *b, unsigned space) {
  return mlirLLVMPointerTypeGet(b->context, space);
}

static MlirValue allocate(FlyBuilder *b, MlirType type) {
  return flyEmit(b, "llvm.alloca", pointerIn(b, 0), FLY_VALUES(flyEmitInt(b, 64, 1)),
                 FLY_NAMED({"elem_type", mlirTypeAttrGet(type)},
                           {"alignment", flyIntAttr(b, 64, MAP_ALIGNMENT)}));
}

static MlirValue inMemory(FlyBuilder *b, MlirValue value, MlirType type) {
  MlirValue memory = allocate(b, type);
  flyEmit(b, "llvm.store", FLY_NO_TYPE, FLY_VALUES(value, memory), FLY_NO_NAMED);
  return memory;
}

static MlirValue arrayOf(FlyBuilder *b, FlyValueList items) {
  MlirValue vector = flyEmitConcat(b, items);
  return inMemory(b, vector, mlirValueGetType(vector));
}

// An extent or a stride of the op's tensor.
static MlirValue layoutLeaf(FlyConversion *c, bool isStride, unsigned index) {
  FlyBuilder *b = &c->builder;
  const FlyLayout *leaf =
      flyLeaves(&c->alg, flyTypeOf(flyOperandAt(c->op, 0))->function->plain).items[index];
  FlyInt n = isStride ? leaf->stride->n : leaf->n;
  MlirOperation view = flyDefiningOp(flyOperandAt(c->op, 0));
  MlirOperation layout =
      flyOpIs(view, "fly.make_view") ? flyDefiningOp(flyOperandAt(view, 1)) : view;
  if (!flyIntIsStatic(n) && flyOpIs(layout, "fly.make_layout"))
    return flyEmitConversion(b, "arith.extsi",
                             flyConvertedLeaf(c, flyOperandAt(layout, isStride), index),
                             flyIntType(b, 64));
  if (!flyIntIsStatic(n))
    flyRefuse(
        &c->alg,
        "needs its tensor's layout straight from fly.make_layout; run fly-layout-lowering first");
  return flyEmitInt(b, 64, n.value);
}

static void callRuntime(FlyConversion *c, MlirOperation module, const char *name,
                        FlyValueList operands) {
  FlyBuilder *b = &c->builder, atTop = *b;
  MlirAttribute symbol = flyStringAttr(b, name);
  bool isDeclared = false;
  FLY_FOR_EACH_OP (op, flyBodyOf(module))
    isDeclared |= flyAttributeOf(op, "sym_name").ptr == symbol.ptr;
  FlyTypeList types = {0};
  FLY_FOR_EACH (operand, operands)
    FLY_PUSH(b->arena, types, mlirValueGetType(*operand));
  MlirType type = mlirLLVMFunctionTypeGet(mlirLLVMVoidTypeGet(b->context), (intptr_t)types.count,
                                          types.items, false);
  flyInsertAtEnd(&atTop, flyBodyOf(module));
  if (!isDeclared)
    flyCreate(&atTop, "llvm.func", (FlyTypeList){0}, FLY_NO_VALUES,
              FLY_NAMED({"sym_name", symbol}, {"function_type", mlirTypeAttrGet(type)}), 1);
  const int32_t segments[] = {(int32_t)operands.count, 0};
  flyEmit(b, "llvm.call", FLY_NO_TYPE, operands,
          FLY_NAMED({"callee", mlirFlatSymbolRefAttrGet(b->context, flyStringRef(name))},
                    {"operandSegmentSizes", mlirDenseI32ArrayGet(b->context, 2, segments)},
                    {"op_bundle_sizes", mlirDenseI32ArrayGet(b->context, 0, segments)}));
}

MlirValue flyMakeTmaAtom(FlyConversion *c) {
  FlyBuilder *b = &c->builder;
  const FlyValue *atom = flyTypeOf(flyResultOf(c->op));
  MlirOperation module = flyEnclosing(c->op, "builtin.module");
  if (flyEnclosing(c->op, "gpu.module").ptr || !module.ptr) {
    flyRefuse(&c->alg, "belongs in a host function, which passes the atom to a kernel");
    return (MlirValue){0};
  }
  // The runtime counts from the innermost dimension.
  FlyValueList extents = {0}, strides = {0}, box = {0};
  for (unsigned i = (unsigned)atom->op->rank; i--;) {
    FLY_PUSH(b->arena, extents, layoutLeaf(c, false, i));
    FLY_PUSH(b->arena, strides,
             flyEmitWithConstant(b, "arith.muli", layoutLeaf(c, true, i), atom->valueBits / 8));
    FLY_PUSH(b->arena, box, flyEmitInt(b, 32, atom->op->box[i]));
  }
  MlirValue map = allocate(b, flyIntType(b, MAP_BITS));
  MlirValue base = flyEmit(b, "llvm.addrspacecast", pointerIn(b, 0),
                           FLY_VALUES(flyConverted(c, flyOperandAt(c->op, 0))), FLY_NO_NAMED);
  callRuntime(c, module, "flyHostEncodeTensorMap",
              FLY_VALUES(map, base, flyEmitInt(b, 32, atom->valueBits / 8),
                         flyEmitInt(b, 32, atom->op->rank), arrayOf(b, extents),
                         arrayOf(b, strides), arrayOf(b, box),
                         flyEmitInt(b, 32, atom->op->swizzle)));
  MlirValue bits = flyEmit(b, "llvm.load", flyIntType(b, MAP_BITS), FLY_VALUES(map), FLY_NO_NAMED);
  return flyEmitInsertField(b, flyMakeAtom(c), bits, flyFieldIndex(atom->op, "map"));
}

static bool setsOtherField(MlirOperation op) {
  return flyOpIs(op, "llvm.insertvalue") &&
         mlirDenseI64ArrayGetElement(flyAttributeOf(op, "position"), 0) != 0;
}

static MlirValue addressOfMap(FlyConversion *c, const FlyCopy *copy) {
  FlyBuilder *b = &c->builder;
  MlirValue argument = flyConverted(c, copy->atom);
  while (setsOtherField(flyDefiningOp(argument)))
    argument = flyOperandAt(flyDefiningOp(argument), 0);
  MlirOperation kernel = flyEnclosing(c->op, "gpu.func");
  if (!kernel.ptr || !flyAttributeOf(kernel, "gpu.kernel").ptr ||
      !mlirValueIsABlockArgument(argument) ||
      mlirBlockArgumentGetOwner(argument).ptr != flyBodyOf(kernel).ptr) {
    flyRefuse(&c->alg, "needs an atom that make_tma_atom made on the host, straight from an "
                       "argument of the kernel");
    return flyEmitPoison(b, pointerIn(b, 0));
  }
  MlirValue address = {flyMapGet(&c->argumentCopies, flyPointerKey(argument.ptr))};
  if (!address.ptr) {
    flyInsertAfter(b, flyDefiningOp(flyEmitInt(b, 64, 1)));
    address = inMemory(b, argument, flyConvertedType(c, flyTypeOf(copy->atom)));
    flySetAttribute(flyDefiningOp(address), FLY_GRID_CONSTANT, mlirUnitAttrGet(b->context));
    flyMapSet(&c->arena, &c->argumentCopies, flyPointerKey(argument.ptr), address.ptr);
    flyInsertBefore(b, c->op);
  }
  return address;
}

// Unless the kernel has set a field, it is read from the argument.
static bool isSet(MlirValue field) { return !flyOpIs(flyDefiningOp(field), "llvm.extractvalue"); }

static bool isMulticast(FlyConversion *c, MlirValue blocks) {
  return isSet(blocks) && flyKnownOf(&c->known, blocks).bits;
}

void flyConvertTma(FlyConversion *c, const FlyCopy *copy) {
  FlyBuilder *b = &c->builder;
  bool loads = flyTypeOf(copy->source)->address.space == FLY_GLOBAL;
  MlirValue tile = flyConverted(c, loads ? copy->destination : copy->source),
            no = flyEmitInt(b, 1, 0);
  FlyValueList operands = {0};
  if (loads) {
    MlirValue barrier = flyAtomField(c, copy->atom, "barrier");
    if (!isSet(barrier))
      flyRefuse(&c->alg, "needs the kernel to set the atom's field \"barrier\" for a load");
    FLY_PUSH(b->arena, operands,
             flyEmit(b, "llvm.addrspacecast", pointerIn(b, SHARED_CLUSTER_SPACE), FLY_VALUES(tile),
                     FLY_NO_NAMED));
    tile = flyEmitConversion(b, "llvm.inttoptr", barrier,
                             pointerIn(b, flyLlvmAddressSpace(FLY_SHARED)));
  }
  FLY_PUSH(b->arena, operands, tile);
  FLY_PUSH(b->arena, operands, addressOfMap(c, copy));
  for (int64_t i = copy->op->rank; i--;)
    FLY_PUSH(b->arena, operands,
             flyAtomField(c, copy->atom, flyFormat(b->arena, "start_%d", (int)i)));
  // Then the blocks, a cache hint, whether each of those counts, and a group of later chips.
  MlirValue blocks = flyAtomField(c, copy->atom, "multicast"), hint = flyEmitInt(b, 64, 0);
  FlyValueList rest =
      loads ? FLY_VALUES(flyEmitConversion(b, "arith.trunci", blocks, flyIntType(b, 16)), hint,
                         flyEmitInt(b, 1, isMulticast(c, blocks)), no, flyEmitInt(b, 32, 0))
            : FLY_VALUES(hint, no);
  FLY_FOR_EACH (operand, rest)
    FLY_PUSH(b->arena, operands, *operand);
  flyEmitIntrinsic(b,
                   flyFormat(b->arena, "%s.%s.tile.%dd", copy->row->name, loads ? "g2s" : "s2g",
                             (int)copy->op->rank),
                   FLY_NO_TYPE, operands);
}
