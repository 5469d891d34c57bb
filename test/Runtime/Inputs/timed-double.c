// The stand-in for HIP, or with -DCUDA for CUDA, on which kernels seem to take time. Variables:
//   TIMED_BLOCKS  such as ",64=0.25,128=abort": the milliseconds of a kernel by the size of its
//                 block, or else abort, hang or fail
//   TIMED_LOG     a file that gets the block size of each launch
// The first launch takes 50 ms more, and so does every seventh span between events.

// NOLINTBEGIN(bugprone-suspicious-include, readability-inconsistent-declaration-parameter-name)
#ifdef CUDA
#define cuLaunchKernel plainLaunch
#define cuEventElapsedTime plainElapsedTime
#include "cuda-double.c"
#undef cuLaunchKernel
#undef cuEventElapsedTime
#define LAUNCH cuLaunchKernel
#define ELAPSED_TIME cuEventElapsedTime
#else
#define hipModuleLaunchKernel plainLaunch
#define hipEventElapsedTime plainElapsedTime
#include "hip-double.c"
#undef hipModuleLaunchKernel
#undef hipEventElapsedTime
#define LAUNCH hipModuleLaunchKernel
#define ELAPSED_TIME hipEventElapsedTime
#endif

#include <unistd.h>

static double sinceLastSpan = 50;

int LAUNCH(void *function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX,
           unsigned blockY, unsigned blockZ, unsigned sharedBytes, void *stream, void **arguments,
           void **extra) {
  FILE *log = fopen(getenv("TIMED_LOG") ?: "/dev/null", "a");
  if (!log || fprintf(log, "%u\n", blockX) < 0 || fclose(log) != 0)
    abort();
  usleep(200);
  char key[16];
  snprintf(key, sizeof key, ",%u=", blockX);
  const char *fate = strstr(getenv("TIMED_BLOCKS") ?: "", key);
  if (!fate || fate[strlen(key)] == 'a')
    abort();
  fate += strlen(key);
  while (*fate == 'h')
    pause();
  sinceLastSpan += strtod(fate, NULL);
  return *fate == 'f' ? 719
                      : (int)plainLaunch(function, gridX, gridY, gridZ, blockX, blockY, blockZ,
                                         sharedBytes, stream, arguments, extra);
}

int ELAPSED_TIME(float *milliseconds, void *start, void *end) {
  static int spans;
  int status = (int)plainElapsedTime(milliseconds, start, end);
  *milliseconds = (float)(sinceLastSpan + (++spans % 7 ? 0 : 50));
  sinceLastSpan = 0;
  return status;
}
// NOLINTEND(bugprone-suspicious-include, readability-inconsistent-declaration-parameter-name)
