#include "Support/Text.h"

#include <stdio.h>
#include <string.h>

// Makes room for `extra` more characters and a terminator, and returns where they go.
static char *reserve(FlyText *text, size_t extra) {
  if (!text->data || text->length + extra >= text->capacity) {
    text->capacity = 2 * (text->length + extra) + 64;
    char *grown = flyArenaAllocate(text->arena, text->capacity);
    text->data = text->data ? memcpy(grown, text->data, text->length) : grown;
  }
  return text->data + text->length;
}

void flyTextAppend(FlyText *text, const char *data, size_t length) {
  char *end = reserve(text, length);
  if (length)
    memcpy(end, data, length);
  end[length] = '\0';
  text->length += length;
}

void flyTextPut(FlyText *text, const char *string) { flyTextAppend(text, string, strlen(string)); }

// Types are printed often and are mostly integers, for which snprintf is slow.
void flyTextPutInt(FlyText *text, int64_t value) {
  char digits[20];
  size_t first = sizeof digits;
  uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
  do
    digits[--first] = (char)('0' + rest % 10);
  while (rest /= 10);
  if (value < 0)
    digits[--first] = '-';
  flyTextAppend(text, digits + first, sizeof digits - first);
}

void flyTextFormatList(FlyText *text, const char *format, va_list arguments) {
  char most[256];
  va_list first;
  va_copy(first, arguments);
  int length = vsnprintf(most, sizeof most, format, first);
  va_end(first);
  if (length >= (int)sizeof most) {
    vsnprintf(reserve(text, (size_t)length), (size_t)length + 1, format, arguments);
    text->length += (size_t)length;
  } else if (length >= 0) {
    flyTextAppend(text, most, (size_t)length);
  }
}

void flyTextFormat(FlyText *text, const char *format, ...) { FLY_FORMAT_ARGUMENTS(text, format); }

const char *flyFormat(FlyArena *arena, const char *format, ...) {
  FlyText text = {arena};
  FLY_FORMAT_ARGUMENTS(&text, format);
  return flyTextString(&text);
}
