// Small questions about LLVM IR that the files of this folder share.

#ifndef FLY_TARGET_IR_H
#define FLY_TARGET_IR_H

#include "Support/Array.h"
#include "Support/Diagnostic.h"

#include <llvm-c/Core.h>

enum { FLY_GLOBAL_ADDRESS_SPACE = 1, FLY_LDS_ADDRESS_SPACE = 3 };

typedef FLY_ARRAY(LLVMValueRef) FlyIrValues;

// Copies, so that the caller may change the module while it walks them.
FlyIrValues flyIrInstructions(FlyArena *arena, LLVMValueRef function);
FlyIrValues flyIrFunctions(FlyArena *arena, LLVMModuleRef module);
// In the order of the module's text.
FlyIrValues flyIrAllInstructions(FlyArena *arena, LLVMModuleRef module);
FlyIrValues flyIrCalls(FlyArena *arena, LLVMModuleRef module);

const char *flyIrName(LLVMValueRef value);
// Null for an indirect call and for inline assembly.
LLVMValueRef flyIrCallee(LLVMValueRef call);
// Empty where flyIrCallee is null.
const char *flyIrCalleeName(LLVMValueRef call);
bool flyIrIsKernel(LLVMValueRef function);
// Of a vector; any other type as it is.
LLVMTypeRef flyIrElementType(LLVMTypeRef type);
const char *flyIrTypeText(FlyArena *arena, LLVMTypeRef type);

// The line of an instruction or a function. An instruction without one takes its function's, and a
// function without one the module's file.
FlySourceLocation flyIrLocation(FlyArena *arena, LLVMValueRef value);
FlySourceLocation flyIrModuleLocation(FlyArena *arena, LLVMModuleRef module);

// A builder that inserts before `instruction`, with its line. The caller disposes of it.
LLVMBuilderRef flyIrBuilderBefore(LLVMValueRef instruction);
LLVMValueRef flyIrBuildIntrinsic(LLVMBuilderRef builder, unsigned id, LLVMTypeRef *overloads,
                                 size_t overloadCount, LLVMValueRef *arguments,
                                 unsigned argumentCount);
unsigned flyIrIntrinsicId(const char *name);
// Keeps what a call says about aliasing and the like when it is rebuilt.
void flyIrCopyMetadata(LLVMValueRef from, LLVMValueRef to);
// `replacement` is null for an instruction without a result.
void flyIrReplace(LLVMValueRef instruction, LLVMValueRef replacement);

// Whether all of `text` fits a pattern, in which `{a,b}` is a choice and `*` is any text.
bool flyPatternMatches(const char *pattern, const char *text);

#endif
