// Writing to a file descriptor.

#ifndef FLY_SUPPORT_DESCRIPTOR_H
#define FLY_SUPPORT_DESCRIPTOR_H

#include <stdbool.h>
#include <stddef.h>

// Goes on after a short write or a signal. On failure errno says why.
bool flyWriteAll(int descriptor, const char *data, size_t length);

#endif
