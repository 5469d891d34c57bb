#include "Runtime/Image.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <stdlib.h>

// Ends an image.
typedef struct Trailer {
  uint64_t bitcodeBytes;
  char mark[8];
} Trailer;

static const char mark[8] = "FlyIR 1";

void flyImageAppendIr(FlyText *image, LLVMModuleRef module) {
  LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
  Trailer trailer = {LLVMGetBufferSize(bitcode)};
  memcpy(trailer.mark, mark, sizeof mark);
  flyTextAppend(image, LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode));
  flyTextAppend(image, (const char *)&trailer, sizeof trailer);
  LLVMDisposeMemoryBuffer(bitcode);
}

static FlyString findIr(FlyString image) {
  Trailer trailer;
  if (image.length < sizeof trailer)
    return image;
  size_t end = image.length - sizeof trailer;
  memcpy(&trailer, image.data + end, sizeof trailer);
  if (memcmp(trailer.mark, mark, sizeof mark) != 0 || trailer.bitcodeBytes > end)
    return image;
  return (FlyString){image.data + end - trailer.bitcodeBytes, trailer.bitcodeBytes};
}

// LLVM writes "NAME:LINE:COLUMN: error: TEXT", and then quotes the line.
static void reportParseError(FlyDiagnosticSink sink, const char *name, const char *message) {
  FlySourceLocation at = {*name ? name : NULL};
  const char *label = strstr(message, "error: ");
  char *place = strncmp(message, name, strlen(name)) ? NULL : (char *)message + strlen(name);
  if (place && at.file && *place == ':') {
    at.line = strtoul(place + 1, &place, 10);
    at.column = *place == ':' ? strtoul(place + 1, NULL, 10) : 0;
  }
  const char *text = label ? label + strlen("error: ") : message;
  flyDiagnose(sink, FLY_ERROR, at, "cannot read the LLVM IR: %.*s", (int)strcspn(text, "\n"), text);
}

LLVMModuleRef flyImageReadIr(LLVMContextRef context, FlyString image, const char *name,
                             FlyDiagnosticSink sink) {
  FlyString ir = findIr(image);
  if (ir.length >= 4 && !memcmp(ir.data, "\177ELF", 4)) {
    flyDiagnose(sink, FLY_ERROR, (FlySourceLocation){*name ? name : NULL},
                "the simulator runs LLVM IR, not a code object");
    return NULL;
  }
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(ir.data, ir.length, name);
  LLVMModuleRef module = NULL;
  char *message = NULL;
  if (LLVMParseIRInContext2(context, buffer, &module, &message))
    reportParseError(sink, name, message);
  LLVMDisposeMessage(message);
  LLVMDisposeMemoryBuffer(buffer);
  return module;
}
