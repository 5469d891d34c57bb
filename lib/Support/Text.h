// A string builder in an arena. Start with `FlyText text = {arena};`.

#ifndef FLY_SUPPORT_TEXT_H
#define FLY_SUPPORT_TEXT_H

#include "Support/Arena.h"

#include <stdarg.h>

#define FLY_PRINTF(formatIndex) __attribute__((format(printf, formatIndex, (formatIndex) + 1)))

typedef struct FlyText {
  FlyArena *arena;
  char *data;
  size_t length, capacity;
} FlyText;

void flyTextAppend(FlyText *text, const char *data, size_t length);
void flyTextPut(FlyText *text, const char *string);
void flyTextPutInt(FlyText *text, int64_t value);
FLY_PRINTF(2) void flyTextFormat(FlyText *text, const char *format, ...);
void flyTextFormatList(FlyText *text, const char *format, va_list arguments);

// In a printf-like function, appends its own message.
#define FLY_FORMAT_ARGUMENTS(text, format)                                                         \
  do {                                                                                             \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    flyTextFormatList(text, format, arguments);                                                    \
    va_end(arguments);                                                                             \
  } while (0)

// Terminated, and never null.
static inline const char *flyTextString(const FlyText *text) {
  return text->data ? text->data : "";
}

FLY_PRINTF(2) const char *flyFormat(FlyArena *arena, const char *format, ...);

#endif
