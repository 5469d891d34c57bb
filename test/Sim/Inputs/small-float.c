// Converts standard input with SmallFloat: `small-float FORMAT` turns doubles into 32-bit codes,
// and `small-float FORMAT decode` codes into floats. FORMAT is a number of FlySmallFloat.

#include "Support/SmallFloat.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  FlySmallFloat format = argc > 1 ? (FlySmallFloat)strtol(argv[1], NULL, 10) : FLY_FLOAT_F16;
  uint32_t code;
  double value;
  while (argc > 2 && fread(&code, sizeof code, 1, stdin))
    fwrite(&(float){flySmallFloatDecode(format, code)}, sizeof(float), 1, stdout);
  while (argc == 2 && fread(&value, sizeof value, 1, stdin))
    fwrite(&(uint32_t){flySmallFloatEncode(format, value)}, sizeof code, 1, stdout);
  return 0;
}
