// FlyDSL sits on a later LLVM, which spells some `rocdl` ops differently and has more of them. MLIR
// lets no other dialect parse those, so they are rewritten in the text, each within its own line.

#ifndef FLY_DIALECT_NEWER_ROCDL_H
#define FLY_DIALECT_NEWER_ROCDL_H

#include <mlir-c/Support.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(hidden)

typedef void FlyRespellErrorCallback(unsigned line, unsigned column, const char *message,
                                     void *userData);

// Hands on the source as LLVM 22 spells it, in pieces. False after an error.
bool flyRespellRocdl(MlirStringRef source, MlirStringCallback onText, void *text,
                     FlyRespellErrorCallback *onError, void *userData);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
