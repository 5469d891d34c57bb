// Compiling a module's kernels side by side.
//
// A part is a run of neighbouring kernels, in an LLVM context of its own. How a module is cut
// depends on the module alone, and results and messages are taken in the order of the parts, so the
// output is the same on any number of processors.

#include "Support/System.h"
#include "Target/Steps.h"

#include <ctype.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

// With fewer instructions than this, a part costs more than it saves.
enum { LEAST_PART = 150 };

typedef struct Part {
  size_t first, end; // among the kernels
  FlyArena arena;
  FlyText object, assembly;
  FLY_ARRAY(struct Message {
    FlySeverity severity;
    FlySourceLocation location;
    const char *text;
  })
  messages;
} Part;

typedef struct Work {
  const FlyTargetJob *job;
  FlyTargetStep *step;
  bool wantsObject, wantsAssembly;
  const char *name;
  LLVMMemoryBufferRef bitcode;
  Part parts[FLY_MAX_PARTS];
  size_t count;
  atomic_size_t next;
} Work;

static FlyIrValues definitionsOf(FlyArena *arena, LLVMModuleRef module) {
  FlyIrValues definitions = {0};
  for (LLVMValueRef at = LLVMGetFirstFunction(module); at; at = LLVMGetNextFunction(at))
    if (!LLVMIsDeclaration(at))
      FLY_PUSH(arena, definitions, at);
  return definitions;
}

// Kernels stand alone if the module has nothing else but LDS, which each gets anew.
static bool standAlone(LLVMModuleRef module, FlyIrValues definitions) {
  size_t assemblyLength;
  LLVMGetModuleInlineAsm(module, &assemblyLength);
  for (LLVMValueRef at = LLVMGetFirstGlobal(module); at; at = LLVMGetNextGlobal(at))
    if (LLVMGetPointerAddressSpace(LLVMTypeOf(at)) != FLY_LDS_ADDRESS_SPACE)
      return false;
  FLY_FOR_EACH (function, definitions)
    if (!flyIrIsKernel(*function) || LLVMGetFirstUse(*function))
      return false;
  return !assemblyLength && !LLVMGetFirstGlobalAlias(module);
}

static void cut(FlyTargetJob *job, Work *work) {
  FlyIrValues kernels = definitionsOf(&job->arena, job->module);
  if (kernels.count < 2 || !standAlone(job->module, kernels))
    return;
  size_t *sizes = FLY_NEW_ARRAY(&job->arena, size_t, kernels.count), left = 0;
  for (size_t i = 0; i < kernels.count; ++i)
    left += sizes[i] = flyIrInstructions(&job->arena, kernels.items[i]).count;
  // Every part but the last has more than its share, so they cannot be too many.
  size_t share = left / FLY_MAX_PARTS > LEAST_PART ? left / FLY_MAX_PARTS : LEAST_PART;
  for (size_t i = 0, first = 0, size = 0; i < kernels.count; ++i) {
    size += sizes[i];
    left -= sizes[i];
    if (!left || (size > share && left >= LEAST_PART)) {
      work->parts[work->count++] = (Part){first, i + 1};
      first = i + 1;
      size = 0;
    }
  }
}

static void keepMessage(void *userData, FlySeverity severity, FlySourceLocation at,
                        const char *text) {
  Part *part = userData;
  at.file = at.file ? flyFormat(&part->arena, "%s", at.file) : NULL;
  FLY_PUSH(&part->arena, part->messages, {severity, at, flyFormat(&part->arena, "%s", text)});
}

static void compilePart(const Work *work, Part *part, LLVMModuleRef module) {
  FlyIrValues kernels = definitionsOf(&part->arena, module);
  for (size_t i = 0; i < kernels.count; ++i)
    if (i < part->first || i >= part->end)
      LLVMDeleteFunction(kernels.items[i]);
  part->object = part->assembly = (FlyText){&part->arena};
  FlyTargetJob job;
  flyTargetBegin(&job, module, work->job->chip, (FlyDiagnosticSink){keepMessage, part});
  work->step(&job, (FlyTargetOutputs){work->wantsObject ? &part->object : NULL,
                                      work->wantsAssembly ? &part->assembly : NULL});
  flyTargetEnd(&job);
}

static void *compileCopies(void *userData) {
  Work *work = userData;
  for (size_t index; (index = atomic_fetch_add(&work->next, 1)) < work->count;) {
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module;
    if (LLVMParseBitcodeInContext2(context, work->bitcode, &module)) {
      keepMessage(&work->parts[index], FLY_ERROR, (FlySourceLocation){0},
                  "LLVM cannot read its own copy of the module");
    } else {
      LLVMSetModuleIdentifier(module, work->name, strlen(work->name));
      compilePart(work, &work->parts[index], module);
    }
    LLVMContextDispose(context);
  }
  return NULL;
}

// The first part is the caller's own module. A thread that cannot start leaves more to the others.
static void compileParts(Work *work) {
  size_t processors = flyProcessorCount();
  pthread_t threads[FLY_MAX_PARTS];
  size_t started = 0;
  atomic_init(&work->next, 1);
  for (size_t i = 1; i < work->count && i < processors; ++i)
    started += !pthread_create(&threads[started], NULL, compileCopies, work);
  compilePart(work, &work->parts[0], work->job->module);
  compileCopies(work);
  while (started)
    pthread_join(threads[--started], NULL);
}

//===-- One assembly from several ---------------------------------------------------------------===

// The length of whichever of `prefixes` the text starts with, if a digit follows; or else 0.
static size_t labelPrefix(const char *text, const char *const *prefixes) {
  for (; *prefixes; ++prefixes) {
    size_t length = strlen(*prefixes);
    if (*text == **prefixes && !strncmp(text, *prefixes, length) &&
        isdigit((unsigned char)text[length]))
      return length;
  }
  return 0;
}

// LLVM numbers some labels by their function, and others through the whole module.
static void appendCode(FlyText *out, const char *code, const char *end, size_t firstFunction) {
  static const char *const byFunction[] = {".LBB", "=BB", "p BB", ".Lfunc_end", NULL};
  static const char *const counted[] = {".Lpost_getpc", ".Ltmp", NULL};
  for (const char *at = code; at < end; ++at) {
    size_t ofFunction = labelPrefix(at, byFunction), length = ofFunction + labelPrefix(at, counted);
    if (!length)
      continue;
    char *rest;
    size_t number = strtoul(at + length, &rest, 10);
    flyTextAppend(out, code, (size_t)(at + length - code));
    if (ofFunction)
      flyTextFormat(out, "%zu", number + firstFunction);
    else
      flyTextFormat(out, "%zu_%zu", firstFunction, number);
    code = rest;
    at = rest - 1;
  }
  flyTextAppend(out, code, (size_t)(end - code));
}

static const char *findLast(const char *text, const char *wanted) {
  const char *last = text;
  for (const char *at = text; (at = strstr(at, wanted)); ++at)
    last = at;
  return last;
}

// An assembly has one list of kernels, at its end.
static void joinAssemblies(const Work *work, FlyArena *scratch, FlyText *out) {
  static const char opening[] = "\t.amdgpu_metadata\n---\namdhsa.kernels:\n";
  FlyText metadata = {scratch};
  flyTextPut(&metadata, opening);
  for (const Part *part = work->parts, *last = part + work->count - 1; part <= last; ++part) {
    const char *code = flyTextString(&part->assembly), *end = findLast(code, opening);
    const char *list = end + strlen(opening);
    appendCode(out, code, end, part->first);
    flyTextAppend(&metadata, list,
                  part == last ? strlen(list) : (size_t)(findLast(list, "amdhsa.target:") - list));
  }
  flyTextAppend(out, metadata.data, metadata.length);
}

bool flyTargetCompileInParts(FlyTargetJob *job, FlyTargetStep *step, FlyTargetOutputs outputs) {
  size_t length;
  Work work = {job, step, outputs.codeObject, outputs.assembly,
               flyFormat(&job->arena, "%s", LLVMGetModuleIdentifier(job->module, &length))};
  cut(job, &work);
  if (work.count < 2)
    return false;
  work.bitcode = LLVMWriteBitcodeToMemoryBuffer(job->module);
  compileParts(&work);
  LLVMDisposeMemoryBuffer(work.bitcode);

  FlyText objects[FLY_MAX_PARTS];
  for (size_t i = 0; i < work.count; ++i) {
    objects[i] = work.parts[i].object;
    FLY_FOR_EACH (message, work.parts[i].messages) {
      job->errors += message->severity == FLY_ERROR;
      job->sink.handle(job->sink.userData, message->severity, message->location, message->text);
    }
  }
  if (!job->errors && outputs.assembly)
    joinAssemblies(&work, &job->arena, outputs.assembly);
  if (!job->errors && outputs.codeObject)
    flyTargetLink(job, objects, work.count, outputs.codeObject);
  for (size_t i = 0; i < work.count; ++i)
    flyArenaRelease(&work.parts[i].arena);
  return true;
}
