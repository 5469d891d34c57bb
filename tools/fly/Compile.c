// `fly compile` and `fly report`.

#include "Common/Files.h"
#include "Fly/Program.h"
#include "fly/Commands.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

typedef struct Job {
  FlyInput input;
  FlyOutputFormat format;
  const char *output;
  const char *header; // set for a host object
  bool printsIr, times;
} Job;

static bool wouldOverwriteInput(const Job *job, const char *path) {
  struct stat output, input;
  if (strcmp(path, "-") == 0 || stat(path, &output) != 0 || !S_ISREG(output.st_mode))
    return false;
  FLY_FOR_EACH (file, job->input.files)
    if (stat(*file, &input) == 0 && input.st_dev == output.st_dev && input.st_ino == output.st_ino)
      return true;
  return false;
}

static bool writeKernels(const Job *job, MlirModule module, FlyCompileOptions options) {
  FlyCompilation compilation = flyCompilationCreate(module, options, flyPrintDiagnostic, NULL);
  bool written = !flyCompilationIsNull(compilation) &&
                 flyWriteFile(job->output, flyCompilationGetBytes(compilation));
  flyCompilationDestroy(compilation);
  return written;
}

static bool writeHostObject(const Job *job, MlirModule module, FlyCompileOptions options) {
  FlyHostObject object = flyHostObjectCreate(module, options, flyPrintDiagnostic, NULL);
  bool written = !flyHostObjectIsNull(object) &&
                 flyWriteFile(job->output, flyHostObjectGetBytes(object)) &&
                 flyWriteFile(job->header, flyHostObjectGetHeader(object));
  flyHostObjectDestroy(object);
  return written;
}

static bool compile(const Job *job, MlirModule module) {
  FlyCompileOptions options = flyCompileOptionsCreate(
      mlirStringRefCreateFromCString(job->input.target ? job->input.target : ""));
  flyCompileOptionsSetFormat(options, job->format);
  if (job->printsIr)
    flyCompileOptionsEnableIRPrinting(options);
  if (job->times)
    flyCompileOptionsEnableTiming(options);
  bool written = (job->header ? writeHostObject : writeKernels)(job, module, options);
  flyCompileOptionsDestroy(options);
  return written;
}

// A compile touches thousands of fresh pages, and a huge page takes one fault in place of 512.
static void askForHugePages(void) {
  enum { HEAP_BYTES = 64 << 20, LARGEST_IN_HEAP = 16 << 20, PAGE_BYTES = 4096 };
  if (!mallopt(M_TOP_PAD, HEAP_BYTES) || !mallopt(M_MMAP_THRESHOLD, LARGEST_IN_HEAP))
    return;
  char *volatile first = malloc(1 << 20);
  if (first)
    madvise(first - (uintptr_t)first % PAGE_BYTES, HEAP_BYTES, MADV_HUGEPAGE);
  free(first);
}

static FlyExit run(FlyArena *arena, const Job *job) {
  if (!flyCheckInput(arena, &job->input))
    return FLY_EXIT_BAD_USAGE;
  if (wouldOverwriteInput(job, job->output))
    return flyUsageError("the output '%s' is also an input", job->output);
  if (job->header && wouldOverwriteInput(job, job->header))
    return flyUsageError("the header '%s' is also an input", job->header);
  askForHugePages();
  MlirContext context = flyContextCreate();
  MlirModule module = flyReadInput(context, &job->input);
  FlyExit status = FLY_EXIT_BAD_INPUT;
  if (!mlirModuleIsNull(module)) {
    if (!job->input.target && !flyModuleGetTarget(module).length) {
      status = flyUsageError("the module names no known chip, so --target is needed");
    } else if (compile(job, module)) {
      status = FLY_EXIT_SUCCESS;
    }
    mlirModuleDestroy(module);
  }
  mlirContextDestroy(context);
  return status;
}

static FlyExit runCompile(FlyArena *arena, int argc, char **argv) {
  static const char *const formats[] = {[FlyOutputFormatCodeObject] = "hsaco",
                                        [FlyOutputFormatAssembly] = "asm",
                                        [FlyOutputFormatLLVM] = "llvm",
                                        [FlyOutputFormatMLIR] = "mlir"};
  Job job = {0};
  const char *emit = NULL;
  const FlyOption options[] = {{"--target", .value = &job.input.target},
                               {"-D", .list = &job.input.definitions},
                               {"--emit", .value = &emit},
                               {"-o", .value = &job.output},
                               {"--header", .value = &job.header},
                               {"--print-ir", &job.printsIr},
                               {"--timing", &job.times},
                               {0}};
  if (!flyParseArguments(arena, argc, argv, options, &job.input.files, NULL))
    return FLY_EXIT_BAD_USAGE;
  bool isObject = emit && strcmp(emit, "object") == 0;
  while (emit && !isObject && strcmp(emit, formats[job.format]) != 0)
    if (++job.format == FLY_COUNT(formats))
      return flyUsageError("--emit takes hsaco, asm, llvm, mlir or object, not '%s'", emit);
  if (!job.output)
    return flyUsageError("no output is given; use -o FILE, or -o - for standard output");
  if (job.header && !isObject)
    return flyUsageError("--header goes with --emit object");
  if (isObject && !job.header) {
    size_t length = strlen(job.output);
    if (length < 2 || strcmp(job.output + length - 2, ".o") != 0)
      return flyUsageError("'%s' does not end in .o, so name the header with --header", job.output);
    job.header = flyFormat(arena, "%.*s.h", (int)length - 2, job.output);
  }
  return run(arena, &job);
}

static FlyExit runReport(FlyArena *arena, int argc, char **argv) {
  Job job = {0};
  bool json = false;
  const FlyOption options[] = {{"--target", .value = &job.input.target},
                               {"-D", .list = &job.input.definitions},
                               {"--json", &json},
                               {"-o", .value = &job.output},
                               {0}};
  if (!flyParseArguments(arena, argc, argv, options, &job.input.files, NULL))
    return FLY_EXIT_BAD_USAGE;
  job.format = json ? FlyOutputFormatReportJSON : FlyOutputFormatReport;
  job.output = job.output ? job.output : "-";
  return run(arena, &job);
}

#define TARGET_HELP                                                                                \
  "  --target CHIP  " FLY_TARGETS_HELP ";\n"                                                       \
  "                 by default the module's own\n"                                                 \
  "  -D NAME=VALUE  replaces a fly.param; may be given many times\n"

const FlyCommand flyCompileCommand = {
    "compile", "Compile kernels to an AMD code object, or to PTX",
    "Usage: fly compile FILE... --target CHIP [-D NAME=VALUE]... [--emit FORMAT] -o OUT\n\n"
    "Compiles the kernels in the files, which are MLIR text or bytecode.\n\n" TARGET_HELP
    "  --emit FORMAT  hsaco (the default), asm, llvm (optimised), mlir (after the pipeline),\n"
    "                 or object: the host functions and the kernels, for a C program to link.\n"
    "                 For sm_90, hsaco and asm are both PTX\n"
    "  --header FILE  where an object's C header goes; by default NAME.h for NAME.o\n"
    "  -o OUT         a file, a pipe, a device, or - for standard output\n"
    "  --print-ir     print the IR after each MLIR pass, to standard error\n"
    "  --timing       print the time of each MLIR pass, to standard error\n",
    runCompile};

const FlyCommand flyReportCommand = {
    "report", "Show each kernel's registers, LDS, occupancy and loops",
    "Usage: fly report FILE... --target CHIP [-D NAME=VALUE]... [--json] [-o OUT]\n\n"
    "Compiles the kernels in the files, and reports on their machine code. The cycles of a\n"
    "loop are llvm-mca's estimate, not a measurement. For sm_90 it reads the PTX, and takes\n"
    "the registers from ptxas if that is installed.\n\n" TARGET_HELP
    "  --json         write JSON instead of a table\n"
    "  -o OUT         write there instead of to standard output\n",
    runReport};
