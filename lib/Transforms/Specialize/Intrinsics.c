// The builtins `intrinsic` and `asm`. Each distinct call is first shown to LLVM on its own, so that
// a mistake is reported here, with its callers.

#include "Target/CodeGen.h"
#include "Transforms/Specialize/Specializer.h"

#include <mlir-c/Dialect/LLVM.h>

static const char *llvmTypeText(FlyArena *arena, MlirType type) {
  if (mlirTypeIsALLVMPointerType(type))
    return flyFormat(arena, "ptr addrspace(%u)", mlirLLVMPointerTypeGetAddressSpace(type));
  FlyNumber number = flyNumberOfType(type);
  const char *element = number.kind == FLY_F64    ? "double"
                        : number.kind == FLY_F32  ? "float"
                        : number.kind == FLY_F16  ? "half"
                        : number.kind == FLY_BF16 ? "bfloat"
                                                  : flyFormat(arena, "i%u", number.bits);
  return number.lanes ? flyFormat(arena, "<%u x %s>", number.lanes, element) : element;
}

typedef struct Call {
  const FlyTerm *wanted;
  FlyTerms results; // the types in `wanted`
  FlyTypeList resultTypes;
  MlirType resultType;
  FlyTerms arguments;
  FlyValueList operands;
} Call;

static void addResults(FlySpecializer *s, Call *call) {
  FlyBuilder *b = &s->m.builder;
  bool isTuple = call->wanted->kind == FLY_TERM_TUPLE;
  call->results = isTuple ? call->wanted->parts : (FlyTerms){&call->wanted, 1};
  FLY_FOR_EACH (result, call->results)
    FLY_PUSH(b->arena, call->resultTypes,
             flyNumberType(b, flyStorageOf(flyAsVectorType(s, *result, "a result"))));
  FlyTypeList types = call->resultTypes;
  if (types.items)
    call->resultType =
        types.count == 1
            ? types.items[0]
            : mlirLLVMStructTypeLiteralGet(b->context, (intptr_t)types.count, types.items, false);
}

static void addOperand(FlySpecializer *s, Call *call, const FlyTerm *t) {
  FlyBuilder *b = &s->m.builder;
  t = flyIsTensor(t) ? flyReadTensor(s, t->fly) : t;
  if (!flyIsNumber(t) && t->kind != FLY_TERM_FOREIGN && !flyIsTyped(t, FLY_POINTER))
    flyFailKind(s, "an operand", "a number, a tensor or a pointer", t);
  MlirValue value = t->kind == FLY_TERM_TYPED ? flyLlvmPointerOf(s, t) : flyIrOf(s, t);
  if (flyIsNumber(t))
    value = flyEmitBitcast(b, value, flyStorageOf(flyNumberOf(value)));
  FLY_PUSH(b->arena, call->arguments, t);
  FLY_PUSH(b->arena, call->operands, value);
}

static const char *llvmText(FlyArena *arena, const Call *call, const char *callee) {
  FlyText loads = {arena}, text = {arena};
  size_t count = call->resultTypes.count;
  flyTextPut(&text, count == 0 ? "void" : count > 1 ? "{" : "");
  for (size_t i = 0; i < count; ++i)
    flyTextFormat(&text, "%s%s", i ? ", " : "", llvmTypeText(arena, call->resultTypes.items[i]));
  flyTextFormat(&text, "%s %s(", count > 1 ? "}" : "", callee);
  for (size_t i = 0; i < call->operands.count; ++i) {
    const FlyTerm *t = call->arguments.items[i];
    const char *type = llvmTypeText(arena, mlirValueGetType(call->operands.items[i]));
    flyTextFormat(&text, "%s%s ", i ? ", " : "", type);
    if (t->kind == FLY_TERM_INTEGER) {
      flyTextPutInt(&text, t->integer.value);
    } else if (t->kind == FLY_TERM_REAL) {
      flyTextPut(&text, "0.0");
    } else {
      flyTextFormat(&loads, "%%a%zu = load %s, ptr %%p\n", i, type);
      flyTextFormat(&text, "%%a%zu", i);
    }
  }
  return flyFormat(arena, "%scall %s)", flyTextString(&loads), flyTextString(&text));
}

// All that `llvmText` depends on, which is much quicker to gather than to print.
static FlyKey keyOf(FlyBuilder *b, const Call *call, const char *callee) {
  FlyText bytes = {b->arena};
  flyTextAppend(&bytes, callee, strlen(callee) + 1);
  for (size_t i = 0; i < call->operands.count; ++i) {
    const FlyTerm *t = call->arguments.items[i];
    uint64_t words[] = {(uintptr_t)mlirValueGetType(call->operands.items[i]).ptr, t->kind,
                        t->kind == FLY_TERM_INTEGER ? (uint64_t)t->integer.value : 0};
    flyTextAppend(&bytes, (const char *)words, sizeof words);
  }
  MlirIdentifier unique = mlirIdentifierGet(b->context, (MlirStringRef){bytes.data, bytes.length});
  return (FlyKey){{(uintptr_t)unique.ptr, (uintptr_t)call->resultType.ptr}};
}

// `arguments` starts with the result's type. `intrinsic` is null for assembly.
static void prepareCall(FlySpecializer *s, Call *call, const char *intrinsic, const char *callee,
                        FlyTerms arguments) {
  FlyArena *arena = &s->m.arena;
  flyRequireDevice(s, "use intrinsics and assembly");
  *call = (Call){arguments.items[0]};
  addResults(s, call);
  for (size_t i = 1; i < arguments.count; ++i)
    addOperand(s, call, arguments.items[i]);
  FlyKey key = keyOf(&s->m.builder, call, callee);
  if (flyMapGet(&s->checkedCalls, key))
    return;
  flyCharge(s, 100);
  const char *problem =
      flyTargetCheckCall(arena, s->chip, intrinsic, llvmText(arena, call, callee));
  if (problem)
    flyFail(s, "%s", problem);
  flyMapSet(arena, &s->checkedCalls, key, callee);
}

static const FlyTerm *resultOf(FlySpecializer *s, const Call *call, MlirValue whole) {
  FlyBuilder *b = &s->m.builder;
  FlyTerms terms = {0};
  FLY_FOR_EACH (result, call->results) {
    FlyNumber type = flyAsVectorType(s, *result, "a result");
    MlirValue value = call->results.count == 1
                          ? whole
                          : flyEmitExtractField(b, whole, flyNumberType(b, flyStorageOf(type)),
                                                (int64_t)terms.count);
    const FlyTerm *t = flyTermOfIr(s, flyEmitBitcast(b, value, type));
    FLY_PUSH(b->arena, terms,
             type.lanes ? flyToRegisters(s, t, (*result)->fly->function->plain) : t);
  }
  return terms.items && call->wanted->kind != FLY_TERM_TUPLE ? terms.items[0]
                                                             : flyTupleTerm(s, terms);
}

const FlyTerm *flyBuiltinIntrinsic(FlySpecializer *s, FlyTerms arguments) {
  const char *name = flyAsString(s, arguments.items[0], "the intrinsic's name");
  if (flyWordLength(name) != strlen(name) || strncmp(name, "llvm.", strlen("llvm.")) != 0)
    flyFail(s, "an intrinsic's name is a word that starts with 'llvm.'");
  Call call;
  prepareCall(s, &call, name, flyFormat(&s->m.arena, "@%s", name), flyTermsFrom(arguments, 1));
  return resultOf(s, &call, flyEmitIntrinsic(&s->m.builder, name, call.resultType, call.operands));
}

const FlyTerm *flyBuiltinAsm(FlySpecializer *s, FlyTerms arguments) {
  FlyBuilder *b = &s->m.builder;
  const char *text = flyAsString(s, arguments.items[0], "the assembly");
  const char *constraints = flyAsString(s, arguments.items[1], "the constraints");
  FlyText callee = {b->arena};
  flyTextPut(&callee, "asm sideeffect \"\", ");
  flyStringPrint(&callee, constraints);
  Call call;
  prepareCall(s, &call, NULL, callee.data, flyTermsFrom(arguments, 2));
  return resultOf(s, &call, flyEmitAssembly(b, text, constraints, call.resultType, call.operands));
}
