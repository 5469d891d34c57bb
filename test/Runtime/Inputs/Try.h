// Ends the test if the call fails, or for REFUSE if it does not.

#ifndef FLY_TEST_RUNTIME_TRY_H
#define FLY_TEST_RUNTIME_TRY_H

#include <stdio.h>
#include <stdlib.h>

#define TRY(call) ((call) ? (void)0 : stop())
#define REFUSE(call) TRY(!(call))

static inline void stop(void) {
  fflush(stdout);
  _Exit(1);
}

#endif
