// Options, written `--name value`, `--name=value`, `-N value` or `-Nvalue`, before or after files.

#include "Support/Spelling.h"
#include "fly/Commands.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

FlyExit flyUsageError(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("fly: error: ", stderr);
  vfprintf(stderr, format, arguments);
  fputs("\nTry `fly --help`.\n", stderr);
  va_end(arguments);
  return FLY_EXIT_BAD_USAGE;
}

// Sets `*attached` to the value within the word, if there is one.
static const FlyOption *findOption(const FlyOption *option, const char *word,
                                   const char **attached) {
  for (; option->name; ++option) {
    size_t length = strlen(option->name);
    bool isShort = option->name[1] != '-';
    if (strncmp(word, option->name, length) != 0 ||
        (word[length] && !isShort && word[length] != '='))
      continue;
    *attached = !word[length] ? NULL : word + length + !isShort;
    return option;
  }
  return NULL;
}

static const char *applyOption(FlyArena *arena, const FlyOption *option, const char *value) {
  if (option->flag && value)
    return "takes no value";
  if (!option->flag && (!value || !*value))
    return "needs a value";
  if (option->value && *option->value)
    return "is given twice";
  if (option->flag)
    *option->flag = true;
  else if (option->value)
    *option->value = value;
  else
    FLY_PUSH(arena, *option->list, value);
  return NULL;
}

static const char *refuseOption(FlyArena *arena, const FlyOption *option, const char *word) {
  FlySpelling spelling = {flyArenaString(arena, word, strcspn(word, "="))};
  for (; option->name; ++option)
    if (option->name[1] == '-')
      flySpellingOffer(&spelling, option->name);
  return flyFormat(arena, "is unknown%s", flySpellingHint(arena, &spelling, ""));
}

bool flyParseArguments(FlyArena *arena, int argc, char **argv, const FlyOption *options,
                       FlyWords *files, FlyWords *rest) {
  FlyWords *words = files;
  bool takesOptions = true;
  for (int i = 0; i < argc; ++i) {
    const char *word = argv[i], *value = NULL;
    if (takesOptions && strcmp(word, "--") == 0) {
      takesOptions = false;
      words = rest ? rest : files;
    } else if (!takesOptions || word[0] != '-' || !word[1]) {
      FLY_PUSH(arena, *words, word);
    } else {
      const FlyOption *option = findOption(options, word, &value);
      if (option && !option->flag && !value && i + 1 < argc)
        value = argv[++i];
      const char *problem =
          option ? applyOption(arena, option, value) : refuseOption(arena, options, word);
      if (problem) {
        flyUsageError("the option '%s' %s", option ? option->name : word, problem);
        return false;
      }
    }
  }
  return true;
}

bool flyReadCount(const char **text, uint64_t highest, uint64_t *count) {
  char *end;
  errno = 0;
  *count = strtoull(*text, &end, 10);
  bool ok = **text >= '0' && **text <= '9' && !errno && *count <= highest;
  *text = end;
  return ok;
}

bool flyReadCountOption(const char *option, const char *text, uint64_t lowest, uint64_t highest,
                        uint64_t *count) {
  const char *rest = text;
  if (!text || (flyReadCount(&rest, highest, count) && !*rest && *count >= lowest))
    return true;
  flyUsageError("%s takes a number from %llu to %llu, not '%s'", option, (unsigned long long)lowest,
                (unsigned long long)highest, text);
  return false;
}
