// How the arguments that a caller gives become those of a compiled function.
//
// The function takes "slots": a number or a pointer as it is, and the run-time leaves of a tuple or
// a layout packed into one struct. A memref is its pointer and then, if it has any, those leaves.

#ifndef FLY_CAPI_SIGNATURE_H
#define FLY_CAPI_SIGNATURE_H

#include "Dialect/Value.h"
#include "Fly/Program.h"
#include "Support/Diagnostic.h"

typedef enum FlyEntryParameterKind {
  FLY_NUMBER_PARAMETER,
  FLY_POINTER_PARAMETER,
  FLY_TENSOR_PARAMETER,
} FlyEntryParameterKind;

// What one of the caller's arguments is for.
typedef struct FlyEntryParameter {
  FlyEntryParameterKind kind;
  const char *type;
  FlyNumber number;            // or the elements; FLY_NO_NUMBER for a pointer to anything
  int64_t multiple;            // that an integer or an address must be
  const FlyFunction *function; // a tensor's layout
  size_t slot, offset;
  const char *name; // null unless it is an argument of a fly.entry
} FlyEntryParameter;

typedef struct FlySlot {
  size_t bytes;
  bool isStream;
} FlySlot;

typedef struct FlyEntrySignature {
  const char *name;
  FlySourceLocation location;
  FLY_ARRAY(FlyEntryParameter) parameters;
  FLY_ARRAY(FlySlot) slots;
  const char *obstacle; // why it cannot be called, or null
} FlyEntrySignature;

// Each appends one of the function's own arguments.
void flySignatureAddValue(FlyArena *arena, FlyEntrySignature *signature, const FlyValue *value,
                          const char *type);
void flySignatureAddStream(FlyArena *arena, FlyEntrySignature *signature);

// A run-time leaf, in the order of its struct.
typedef struct FlyPackedLeaf {
  FlyInt value;
  bool isStride;
  unsigned index; // among all the leaves of its layout
} FlyPackedLeaf;
typedef FLY_ARRAY(FlyPackedLeaf) FlyPackedLeaves;

FlyPackedLeaves flyPackedLeavesOf(FlyArena *arena, const FlyFunction *function);

// Arguments.c. These report what does not fit, and then return null or false.

// A pointer to the bytes of each slot.
void **flyPackArguments(FlyArena *arena, const FlyEntrySignature *signature,
                        const FlyArgument *arguments, size_t count, FlyStream stream,
                        FlyDiagnosticSink sink);
bool flyChooseStrides(const FlyEntrySignature *signature, size_t position,
                      const FlyArgument *argument, int64_t *strides, FlyDiagnosticSink sink);

// Header.c. Appends the C header for these host functions.
bool flyWriteHostHeader(const FlyEntrySignature *signatures, size_t count, const char *chip,
                        bool loadsExplicitly, FlyDiagnosticSink sink, FlyText *out);

#endif
