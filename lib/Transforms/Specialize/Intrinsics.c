// The builtins `intrinsic` and `asm`. Each distinct call is first shown to LLVM on its own, so that
// a mistake is reported here, with its callers.

#include "Target/CodeGen.h"
#include "Transforms/Rocdl/Rocdl.h"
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

// A call, both as MLIR and as LLVM's text.
typedef struct Call {
  const FlyTerm *wanted;
  FlyTerms results; // the types in `wanted`
  MlirType resultType;
  FlyValueList operands;
  FlyText loads, result, arguments;
} Call;

static void addResults(FlySpecializer *s, Call *call) {
  FlyBuilder *b = &s->m.builder;
  bool isTuple = call->wanted->kind == FLY_TERM_TUPLE;
  call->results = isTuple ? call->wanted->parts : (FlyTerms){&call->wanted, 1};
  size_t count = call->results.count;
  FlyTypeList types = {0};
  flyTextPut(&call->result, count == 0 ? "void" : count > 1 ? "{" : "");
  FLY_FOR_EACH (result, call->results) {
    MlirType type = flyNumberType(b, flyStorageOf(flyAsVectorType(s, *result, "a result")));
    flyTextFormat(&call->result, "%s%s", types.count ? ", " : "", llvmTypeText(b->arena, type));
    FLY_PUSH(b->arena, types, type);
  }
  flyTextPut(&call->result, count > 1 ? "}" : "");
  if (types.items)
    call->resultType =
        count == 1 ? types.items[0]
                   : mlirLLVMStructTypeLiteralGet(b->context, (intptr_t)count, types.items, false);
}

static void addOperand(FlySpecializer *s, Call *call, const FlyTerm *t) {
  FlyBuilder *b = &s->m.builder;
  t = flyIsTensor(t) ? flyReadTensor(s, t->fly) : t;
  if (!flyIsNumber(t) && t->kind != FLY_TERM_FOREIGN && !flyIsTyped(t, FLY_POINTER))
    flyFailKind(s, "an operand", "a number, a tensor or a pointer", t);
  MlirValue value = t->kind == FLY_TERM_TYPED ? flyLlvmPointerOf(s, t) : flyIrOf(s, t);
  if (flyIsNumber(t))
    value = flyEmitBitcast(b, value, flyStorageOf(flyNumberOf(value)));
  const char *type = llvmTypeText(b->arena, mlirValueGetType(value));
  size_t position = call->operands.count;
  flyTextFormat(&call->arguments, "%s%s ", position ? ", " : "", type);
  if (t->kind == FLY_TERM_INTEGER) {
    flyTextPutInt(&call->arguments, t->integer.value);
  } else if (t->kind == FLY_TERM_REAL) {
    flyTextPut(&call->arguments, "0.0");
  } else {
    flyTextFormat(&call->loads, "%%a%zu = load %s, ptr %%p\n", position, type);
    flyTextFormat(&call->arguments, "%%a%zu", position);
  }
  FLY_PUSH(b->arena, call->operands, value);
}

// `arguments` starts with the result's type. `intrinsic` is null for assembly.
static void prepareCall(FlySpecializer *s, Call *call, const char *intrinsic, const char *callee,
                        FlyTerms arguments) {
  FlyArena *arena = &s->m.arena;
  flyRequireDevice(s, "use intrinsics and assembly");
  *call = (Call){arguments.items[0], .loads = {arena}, .result = {arena}, .arguments = {arena}};
  addResults(s, call);
  for (size_t i = 1; i < arguments.count; ++i)
    addOperand(s, call, arguments.items[i]);
  const char *text =
      flyFormat(arena, "%scall %s %s(%s)", flyTextString(&call->loads),
                flyTextString(&call->result), callee, flyTextString(&call->arguments));
  FlyKey key = flyPointerKey(flyStringAttr(&s->m.builder, text).ptr);
  if (flyMapGet(&s->checkedCalls, key))
    return;
  flyCharge(s, 100);
  const char *problem = flyTargetCheckCall(arena, s->chip, intrinsic, text);
  if (problem)
    flyFail(s, "%s", problem);
  flyMapSet(arena, &s->checkedCalls, key, text);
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
  return resultOf(
      s, &call,
      flyCallIntrinsic(&s->m.builder, name, call.resultType, call.operands, FLY_NO_NAMED));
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
  return resultOf(s, &call,
                  flyEmit(b, "llvm.inline_asm", call.resultType, call.operands,
                          FLY_NAMED({"asm_string", flyStringAttr(b, text)},
                                    {"constraints", flyStringAttr(b, constraints)},
                                    {"has_side_effects", mlirUnitAttrGet(b->context)})));
}
