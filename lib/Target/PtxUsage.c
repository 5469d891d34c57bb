// Reads kernels from PTX. It has their shared memory and their instructions, but its registers are
// virtual.

#include "Target/Ir.h"
#include "Target/Regions.h"

#include <ctype.h>
#include <stdlib.h>

// The first pattern that fits an instruction's name decides.
static const struct {
  const char *pattern;
  FlyInstructionClass class;
} classes[] = {
    {"{mma,wmma.mma,wgmma.mma_async}.*", FLY_CLASS_MATRIX},
    {"{cp,wgmma,mbarrier}.*wait*", FLY_CLASS_WAIT},
    {"{bar,barrier,mbarrier,cp.async.mbarrier}.*", FLY_CLASS_BARRIER},
    {"*{commit_group,prefetch}*", FLY_CLASS_OTHER},
    {"{wgmma,fence,membar,shfl,setmaxnreg,nanosleep}.*", FLY_CLASS_OTHER},
    {"cp.*.global.shared*", FLY_CLASS_GLOBAL_STORE},
    {"cp.*", FLY_CLASS_LOAD_TO_LDS},
    {"{bra,brx,call,ret,exit,trap,ld.param,st.param,ld.const}*", FLY_CLASS_SCALAR},
    {"ldmatrix.*", FLY_CLASS_LDS_READ},
    {"stmatrix.*", FLY_CLASS_LDS_WRITE},
    {"{ld,wmma.load}*.shared*", FLY_CLASS_LDS_READ},
    {"{st,atom,red,wmma.store}*.shared*", FLY_CLASS_LDS_WRITE},
    {"{ld,st}*.local*", FLY_CLASS_SCRATCH},
    {"{ld,ldu,wmma.load}.*", FLY_CLASS_GLOBAL_LOAD},
    {"{st,atom,red,wmma.store}.*", FLY_CLASS_GLOBAL_STORE},
    {"*", FLY_CLASS_VECTOR_ALU},
};

typedef struct Variable {
  const char *name;
  unsigned alignment, bytes;
  bool isUsed, isUsedByCallees; // by the function being read; by any that is no kernel
} Variable;

typedef struct Reader {
  FlyRegionReader regions;
  FlyKernelUsages kernels;
  FLY_ARRAY(Variable) shared; // those that are declared outside functions
  bool isInBody, isKernel, calls;
  bool isInInstruction; // which goes on over lines until a semicolon
} Reader;

static void allocate(FlyKernelUsage *kernel, Variable variable) {
  unsigned alignment = variable.alignment ?: 1;
  kernel->ldsBytes = (kernel->ldsBytes + alignment - 1) / alignment * alignment + variable.bytes;
}

// As in ".shared .align 16 .b8 tile[1024]". The dynamic part has "[]".
static void readShared(Reader *reader, char *text) {
  Variable variable = {0};
  for (char *word; !variable.name && (word = strsep(&text, " \t"));)
    if (isdigit((unsigned char)*word)) {
      variable.alignment = strtoul(word, NULL, 10);
    } else if (flyPatternMatches(".{b,u,s,f}{8,16,32,64,128}", word)) {
      variable.bytes = strtoul(word + 2, NULL, 10) / 8;
    } else if (*word && *word != '.') {
      variable.name = strsep(&word, "[");
      variable.bytes *= word ? strtoul(word, NULL, 10) : 1;
    }
  if (reader->isInBody)
    allocate(&reader->regions.function, variable);
  else if (variable.name && variable.bytes)
    FLY_PUSH(reader->regions.arena, reader->shared, variable);
}

static void readDirective(Reader *reader, char *text) {
  char *sizes = (char *)(flyAfter(text, ".maxntid") ?: flyAfter(text, ".reqntid"));
  if (sizes) {
    reader->regions.function.maxWorkgroupSize = 1;
    while (sizes)
      reader->regions.function.maxWorkgroupSize *= strtoul(strsep(&sizes, ","), NULL, 10);
  } else if (flyPatternMatches("{,.visible ,.weak }.{entry,func} *", text)) {
    reader->isKernel = strstr(text, ".entry ");
  } else if (flyPatternMatches("{,.visible ,.weak }.shared *", text)) {
    readShared(reader, text);
  }
}

static bool isInName(char c) {
  return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '%';
}

static bool mentions(const char *text, const char *name) {
  for (const char *at = text; (at = strstr(at, name)); ++at)
    if ((at == text || !isInName(at[-1])) && !isInName(at[strlen(name)]))
      return true;
  return false;
}

static void readInstruction(Reader *reader, char *text) {
  const char *name = strsep(&text, " \t"), *operands = text ? text : "";
  size_t i = 0;
  while (!flyPatternMatches(classes[i].pattern, name))
    ++i;
  flyAddInstruction(&reader->regions, name, operands, classes[i].class);
  reader->calls |= flyAfter(name, "call") != NULL;
  FLY_FOR_EACH (variable, reader->shared)
    variable->isUsed |= mentions(operands, variable->name);
  reader->isInInstruction = true;
}

// Braces, labels and a predicate may come first.
static void readStatement(Reader *reader, char *text) {
  for (;;) {
    text += strspn(text, " \t{}");
    size_t length = strcspn(text, " \t");
    if (*text != '@' && !(length && text[length - 1] == ':'))
      break;
    text += length;
  }
  if (*text == '.')
    readDirective(reader, text);
  else if (islower((unsigned char)*text) && reader->isInBody)
    readInstruction(reader, text);
}

static void endFunction(Reader *reader) {
  FlyKernelUsage *function = &reader->regions.function;
  FLY_FOR_EACH (variable, reader->shared) {
    if (variable->isUsed || (reader->calls && variable->isUsedByCallees))
      allocate(function, *variable);
    variable->isUsedByCallees |= variable->isUsed && !reader->isKernel;
    variable->isUsed = false;
  }
  function->maxWorkgroupSize = function->maxWorkgroupSize ?: 1024;
  if (reader->isKernel)
    FLY_PUSH(reader->regions.arena, reader->kernels, *function);
  reader->isInBody = reader->isKernel = reader->calls = false;
}

FlyKernelUsages flyReadPtxUsage(FlyArena *arena, const char *ptx) {
  Reader reader = {{arena, "$L__"}};
  char *rest = flyArenaString(arena, ptx, strlen(ptx));
  for (char *line; (line = strsep(&rest, "\n"));) {
    const char *comment = flyReadRegionMarks(&reader.regions, line, "//");
    reader.isInBody |= *line == '{';
    if (flyAfter(comment, " -- End function"))
      endFunction(&reader);
    while (line) {
      char *statement = strsep(&line, ";");
      if (!reader.isInInstruction)
        readStatement(&reader, statement);
      reader.isInInstruction &= !line;
    }
  }
  flyAskPtxas(arena, ptx, reader.kernels);
  return reader.kernels;
}
