// Runs work that may abort in a copy of this process.

#ifndef FLY_TARGET_ISOLATE_H
#define FLY_TARGET_ISOLATE_H

#include "Support/Text.h"

typedef enum FlyIsolation {
  FLY_ISOLATED_FINISHED, // `reply` holds what the work appended to its own
  FLY_ISOLATED_DIED,     // `reply` holds LLVM's last words, if it had any
  FLY_ISOLATED_NOT_RUN,  // `reply` says why
} FlyIsolation;

// Whatever else the work changes is lost with the copy.
FlyIsolation flyRunIsolated(void (*work)(void *userData, FlyText *reply), void *userData,
                            FlyText *reply);

#endif
