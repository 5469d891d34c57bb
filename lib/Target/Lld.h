// lld as a function, for which it has no C API.

#ifndef FLY_TARGET_LLD_H
#define FLY_TARGET_LLD_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// Runs lld in this process, and appends what it prints to `messages`.
bool flyRunLld(const char *const *arguments, size_t count,
               void (*append)(void *to, const char *data, size_t length), void *messages);

#ifdef __cplusplus
}
#endif

#endif
