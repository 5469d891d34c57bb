#include "Support/Spelling.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_NAME = 64 };

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

// Insertions, deletions, changes and swaps of neighbours. A change of case is free.
static size_t editDistance(const char *a, size_t m, const char *b, size_t n) {
  unsigned char d[LONGEST_NAME + 1][LONGEST_NAME + 1];
  for (size_t i = 0; i <= m; ++i)
    for (size_t j = 0; j <= n; ++j) {
      size_t best = i + j;
      if (i && j) {
        bool differs = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
        best = smaller(smaller(d[i - 1][j], d[i][j - 1]) + 1, d[i - 1][j - 1] + differs);
      }
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        best = smaller(best, d[i - 2][j - 2] + 1);
      d[i][j] = (unsigned char)best;
    }
  return d[m][n];
}

void flySpellingOffer(FlySpelling *spelling, const char *name) {
  size_t typedLength = strlen(spelling->typed), length = strlen(name);
  if (typedLength > LONGEST_NAME || length > LONGEST_NAME)
    return;
  size_t distance = editDistance(spelling->typed, typedLength, name, length);
  if (distance <= (typedLength + 1) / 3 && (!spelling->nearest || distance < spelling->distance))
    *spelling = (FlySpelling){spelling->typed, name, distance};
}

const char *flySpellingHint(FlyArena *arena, const FlySpelling *spelling, const char *sigil) {
  return spelling->nearest ? flyFormat(arena, "; did you mean '%s%s'?", sigil, spelling->nearest)
                           : "";
}
