// Small services of the operating system.

#ifndef FLY_SUPPORT_SYSTEM_H
#define FLY_SUPPORT_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>

// Goes on after a short write or a signal. On failure errno says why.
bool flyWriteAll(int descriptor, const char *data, size_t length);

// Those that this thread may run on.
unsigned flyProcessorCount(void);

#endif
