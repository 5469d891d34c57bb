// A growable array that lives in an arena. A zeroed one is empty.

#ifndef FLY_SUPPORT_ARRAY_H
#define FLY_SUPPORT_ARRAY_H

#include "Support/Arena.h"

#include <string.h>

// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot be parenthesised.
#define FLY_ARRAY(Type)                                                                            \
  struct {                                                                                         \
    Type *items;                                                                                   \
    size_t count, capacity;                                                                        \
  }

#define FLY_FOR_EACH(item, array)                                                                  \
  for (__typeof__(*(array).items) *item = (array).items;                                           \
       item && item != (array).items + (array).count; ++item)
// NOLINTEND(bugprone-macro-parentheses)

// Appends a value, which is evaluated first and may itself append.
#define FLY_PUSH(arena, array, ...)                                                                \
  do {                                                                                             \
    __typeof__(*(array).items) pushed_ = __VA_ARGS__;                                              \
    if (!(array).items || (array).count == (array).capacity)                                       \
      (array).items = flyArrayGrow(arena, (array).items, &(array).capacity, sizeof pushed_);       \
    (array).items[(array).count++] = pushed_;                                                      \
  } while (0)

static inline void *flyArrayGrow(FlyArena *arena, const void *items, size_t *capacity,
                                 size_t itemBytes) {
  size_t old = *capacity;
  *capacity = old ? 2 * old : 4;
  void *grown = flyArenaAllocate(arena, *capacity * itemBytes);
  return items ? memcpy(grown, items, old * itemBytes) : grown;
}

#endif
