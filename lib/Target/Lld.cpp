#include "Target/Lld.h"

#include <lld/Common/Driver.h>

LLD_HAS_DRIVER(elf)

__attribute__((visibility("hidden"))) bool
flyRunLld(const char *const *arguments, size_t count,
          void (*append)(void *to, const char *data, size_t length), void *output, void *messages) {
  std::string written, errors;
  llvm::raw_string_ostream writtenStream(written), errorStream(errors);
  lld::Result result =
      lld::lldMain({arguments, count}, writtenStream, errorStream, {{lld::Gnu, &lld::elf::link}});
  append(messages, errors.data(), errors.size());
  if (result.retCode == 0)
    append(output, written.data(), written.size());
  return result.retCode == 0;
}
