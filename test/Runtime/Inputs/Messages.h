// What the C tests of the runtime share.

#ifndef FLY_TEST_RUNTIME_MESSAGES_H
#define FLY_TEST_RUNTIME_MESSAGES_H

#include "Fly/Runtime.h"

#include <stdio.h>

static inline void printMessage(const FlyMessage *message, void *userData) {
  static const char *const kinds[] = {"error", "warning", "note"};
  (void)userData;
  if (message->file.length)
    printf("%.*s:%u:%u: ", (int)message->file.length, message->file.data, message->line,
           message->column);
  printf("%s: %.*s\n", kinds[message->kind], (int)message->text.length, message->text.data);
}

static const FlyMessageHandler printMessages = {printMessage, NULL};

// Good until the next call.
static inline FlyString readSmallFile(const char *path) {
  static char bytes[1 << 16];
  FILE *file = fopen(path, "rb");
  FlyString contents = {bytes, file ? fread(bytes, 1, sizeof bytes, file) : 0};
  if (file)
    fclose(file);
  return contents;
}

#endif
