// The commands of `fly`, and what they share.

#ifndef FLY_TOOLS_FLY_COMMANDS_H
#define FLY_TOOLS_FLY_COMMANDS_H

#include "Fly/Compile.h"
#include "Fly/Lifetime.h"
#include "Support/Array.h"
#include "Support/Text.h"

typedef enum FlyExit { FLY_EXIT_SUCCESS, FLY_EXIT_BAD_INPUT, FLY_EXIT_BAD_USAGE } FlyExit;

typedef FLY_ARRAY(const char *) FlyWords;

// An option fills whichever of these it has. A list takes any number of values.
typedef struct FlyOption {
  const char *name; // with its dashes
  bool *flag;
  const char **value;
  FlyWords *list;
} FlyOption;

typedef struct FlyCommand {
  const char *name, *summary, *usage;
  FlyExit (*run)(FlyArena *arena, int argc, char **argv);
} FlyCommand;

extern const FlyCommand flyCompileCommand, flyReportCommand, flyRunCommand, flyTuneCommand,
    flyLayoutCommand;

#define FLY_TARGETS_HELP "gfx942, gfx950, gfx1100, gfx1201, gfx1250 or sm_90"

// Arguments.c

// `options` ends with one that has no name. Other words are files, up to `--`; what follows that
// goes to `rest`, or is more files if `rest` is null. False after a usage error.
bool flyParseArguments(FlyArena *arena, int argc, char **argv, const FlyOption *options,
                       FlyWords *files, FlyWords *rest);
FLY_PRINTF(1) FlyExit flyUsageError(const char *format, ...);
// Moves `*text` past the number.
bool flyReadCount(const char **text, uint64_t highest, uint64_t *count);
// A null `text` leaves `count` as it is. False after a usage error.
bool flyReadCountOption(const char *option, const char *text, uint64_t lowest, uint64_t highest,
                        uint64_t *count);

// Input.c

// What every command that reads kernels takes.
typedef struct FlyInput {
  FlyWords files, definitions;
  const char *target; // null to go by the module
} FlyInput;

// A FlyDiagnosticCallback that prints to standard error.
void flyPrintDiagnostic(MlirDiagnosticSeverity severity, MlirStringRef file, unsigned line,
                        unsigned column, MlirStringRef message, void *userData);
// False after a usage error.
bool flyCheckInput(FlyArena *arena, const FlyInput *input);
// Each is NAME=VALUE. False after an error.
bool flyDefineAll(MlirModule module, FlyWords definitions);
// All the files as one module, in a context that the caller destroys after it. Null after an error.
MlirModule flyReadInput(MlirContext context, const FlyInput *input);

#endif
