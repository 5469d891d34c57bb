#include "Target/Regions.h"

#include <stdlib.h>

// `header` starts with a label such as "BB0_3", and `depth` with "Depth=2".
static void enterLoop(FlyRegionReader *reader, const char *header, const char *depth) {
  const char *block = strchr(header, '_');
  if (!block || !depth)
    return;
  FlyKey key = {{strtoul(block + 1, NULL, 10)}};
  reader->loop = (uintptr_t)flyMapGet(&reader->loopNumbers, key);
  if (reader->loop)
    return;
  const char *label =
      flyFormat(reader->arena, "%s%.*s", reader->labelPrefix, (int)strcspn(header, " :"), header);
  FLY_PUSH(reader->arena, reader->function.loops,
           (FlyRegion){label, strtoul(depth + strlen("Depth="), NULL, 10)});
  reader->loop = reader->function.loops.count;
  flyMapSet(reader->arena, &reader->loopNumbers, key, (void *)reader->loop);
}

static void readComment(FlyRegionReader *reader, const char *comment) {
  const char *function = flyAfter(comment, " -- Begin function ");
  const char *header = flyAfter(comment, "   in Loop: Header=");
  if (function) {
    *reader = (FlyRegionReader){reader->arena, reader->labelPrefix, {function}};
  } else if (header) {
    enterLoop(reader, header, strstr(header, "Depth="));
  } else if (flyAfter(comment, " =>") && reader->label) {
    enterLoop(reader, reader->label, strstr(comment, "Depth="));
  } else if (flyAfter(comment, " %bb.")) {
    reader->label = reader->block = NULL;
    reader->loop = 0;
  } else if (flyAfter(comment, " %")) {
    reader->block = comment + strlen(" %");
  }
}

const char *flyReadRegionMarks(FlyRegionReader *reader, char *line, const char *marker) {
  const char *label = flyAfter(line, reader->labelPrefix), *comment = "";
  if (label && flyAfter(label, "BB")) {
    reader->label = label;
    reader->block = NULL;
    reader->loop = 0;
  }
  // A block without a label starts with a comment of its own, before the others.
  for (char *at = line; (at = strstr(at, marker));) {
    *at = '\0';
    at += strlen(marker);
    comment = at;
    readComment(reader, comment);
  }
  return comment;
}

void flyAddInstruction(FlyRegionReader *reader, const char *name, const char *operands,
                       FlyInstructionClass class) {
  FlyKernelUsage *function = &reader->function;
  FlyRegion *region = reader->loop ? &function->loops.items[reader->loop - 1] : &function->outside;
  ++function->instructions;
  ++region->mix[class];
  FLY_PUSH(reader->arena, region->code, (FlyInstruction){name, operands, class, reader->block});
}
