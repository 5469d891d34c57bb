// The functions that MLIR expects of ROCm's device libraries.

#include <stdint.h>

#define EXPORT __attribute__((always_inline))

// The start of the hidden kernel arguments, from code object version 5 on.
typedef struct HiddenArguments {
  uint32_t workgroupCount[3];
  uint16_t workgroupSize[3];
} HiddenArguments;

#define HIDDEN_ARGUMENTS                                                                           \
  ((const __attribute__((address_space(4))) HiddenArguments *)__builtin_amdgcn_implicitarg_ptr())

EXPORT uint64_t __ockl_get_local_size(uint32_t axis) {
  return HIDDEN_ARGUMENTS->workgroupSize[axis];
}
EXPORT uint64_t __ockl_get_num_groups(uint32_t axis) {
  return HIDDEN_ARGUMENTS->workgroupCount[axis];
}
