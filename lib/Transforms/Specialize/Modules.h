// Putting a module together from files, and setting its parameters. Each function that returns
// false has reported why.

#ifndef FLY_TRANSFORMS_SPECIALIZE_MODULES_H
#define FLY_TRANSFORMS_SPECIALIZE_MODULES_H

#include "Transforms/Common/Ir.h"

// The attribute of a host function that has its arguments' names.
#define FLY_ARGUMENT_NAMES "fly.argument_names"

// Null if the op defines none. It lasts as long as the context.
const char *flySymbolOf(MlirOperation op);
bool flyHasGenericOps(MlirOperation module);

// Replaces each fly.import by the ops of its file, unless the module has ops from there already.
bool flyResolveImports(MlirOperation module);
// Moves everything from a later input to the module, and destroys the input.
bool flyMergeInput(MlirOperation module, MlirModule input);
// `value` is the text of an expression.
bool flyDefineParameter(MlirOperation module, MlirStringRef name, MlirStringRef value);
// Specialize.c. Appends a parameter's value on a chip: its type if it is of the typed dialect, or
// else its text in the kernel language. The module's imports must be resolved.
bool flyPrintParameter(MlirOperation module, const char *chip, const char *name, FlyText *out);

#endif
