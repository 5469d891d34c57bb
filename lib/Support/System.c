#include "Support/System.h"

#include <errno.h>
#include <sched.h>
#include <unistd.h>

bool flyWriteAll(int descriptor, const char *data, size_t length) {
  for (size_t done = 0; done < length;) {
    ssize_t count = write(descriptor, data + done, length - done);
    if (count < 0 && errno != EINTR)
      return false;
    done += count < 0 ? 0 : (size_t)count;
  }
  return true;
}

unsigned flyProcessorCount(void) {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}
