// lld as a function, for which it has no C API.

#ifndef FLY_TARGET_LLD_H
#define FLY_TARGET_LLD_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// Passes what lld writes to `append`: with `messages` its errors, and with `output` the rest, if
// it succeeds. Not thread-safe.
bool flyRunLld(const char *const *arguments, size_t count,
               void (*append)(void *to, const char *data, size_t length), void *output,
               void *messages);

#ifdef __cplusplus
}
#endif

#endif
