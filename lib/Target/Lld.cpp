#include "Target/Lld.h"

#include <lld/Common/Driver.h>

LLD_HAS_DRIVER(elf)

__attribute__((visibility("hidden"))) bool
flyRunLld(const char *const *arguments, size_t count,
          void (*append)(void *to, const char *data, size_t length), void *messages) {
  std::string errors;
  llvm::raw_string_ostream errorStream(errors);
  lld::Result result =
      lld::lldMain({arguments, count}, errorStream, errorStream, {{lld::Gnu, &lld::elf::link}});
  append(messages, errors.data(), errors.size());
  return result.retCode == 0;
}
