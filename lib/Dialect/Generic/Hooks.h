// The border between the generic ops' C code and MLIR's parser and printer (Ops.cpp).

#ifndef FLY_DIALECT_GENERIC_HOOKS_H
#define FLY_DIALECT_GENERIC_HOOKS_H

#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(hidden)

// MLIR's parser, with the op that it is building.
typedef struct FlyOpParser FlyOpParser;
typedef struct FlyOpPrinter FlyOpPrinter;

// MLIR's hooks, answered in C.

bool flyHookParseStatement(FlyOpParser *parser, MlirContext context, MlirStringRef opName,
                           intptr_t resultCount, const MlirStringRef *resultNames);
void flyHookPrintStatement(FlyOpPrinter *printer, MlirOperation op);
bool flyHookVerifyStatement(MlirOperation op);

// What the MLIR C API lacks. Places point into the text that is being parsed.

const char *flyShimNextToken(FlyOpParser *parser);
MlirLocation flyShimLocationAt(FlyOpParser *parser, const char *place);
void flyShimParseError(FlyOpParser *parser, const char *place, const char *message);
bool flyShimSkipTo(FlyOpParser *parser, const char *place);
// The next token becomes an operand, or an argument of the next body.
bool flyShimParseValue(FlyOpParser *parser, bool isArgument);
// An absent body leaves its region empty.
bool flyShimParseBody(FlyOpParser *parser, bool isPresent);
void flyShimAddAttribute(FlyOpParser *parser, const char *name, MlirAttribute value);

void flyShimPrintText(FlyOpPrinter *printer, const char *text);
void flyShimPrintBody(FlyOpPrinter *printer, MlirRegion body);
void flyShimValueName(FlyOpPrinter *printer, MlirValue value, MlirStringCallback callback,
                      void *userData);

bool flyShimIsAutoType(MlirType type);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
