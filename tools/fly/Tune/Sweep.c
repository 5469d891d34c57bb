// From -D NAME=A,B,C to candidates, and their arguments.

#include "Target/Ir.h"
#include "fly/Tune/Tune.h"

enum { MOST_CANDIDATES = 10000 };

// Where the value ends: at a comma outside brackets and strings. Null if those do not pair up.
static const char *endOfValue(const char *text) {
  int depth = 0;
  bool isInString = false;
  for (; *text && depth >= 0 && (*text != ',' || depth || isInString); ++text)
    if (*text == '"')
      isInString = !isInString;
    else if (isInString)
      text += *text == '\\' && text[1];
    else
      depth += (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
  return depth || isInString ? NULL : text;
}

// Gives NAME=VALUE for each value. The result is what is wrong, or null.
static const char *split(FlyArena *arena, const char *definition, FlyWords *choices) {
  int nameLength = (int)strcspn(definition, "=");
  for (const char *end = definition + nameLength; *end;) {
    const char *value = end + 1 + strspn(end + 1, " ");
    end = endOfValue(value);
    if (!end)
      return "its brackets or quotes do not pair up";
    if (end == value)
      return "a value is empty";
    const char *choice =
        flyFormat(arena, "%.*s=%.*s", nameLength, definition, (int)(end - value), value);
    FLY_FOR_EACH (earlier, *choices)
      if (!strcmp(*earlier, choice))
        return flyFormat(arena, "the value %s is given twice", choice + nameLength + 1);
    FLY_PUSH(arena, *choices, choice);
  }
  return NULL;
}

static FlyCandidates combine(FlyArena *arena, FlyCandidates candidates, FlyWords choices) {
  FlyCandidates combined = {0};
  FLY_FOR_EACH (candidate, candidates)
    FLY_FOR_EACH (choice, choices) {
      FlyWords definitions = {0};
      FLY_FOR_EACH (definition, candidate->definitions)
        FLY_PUSH(arena, definitions, *definition);
      FLY_PUSH(arena, definitions, *choice);
      FLY_PUSH(arena, combined, (FlyCandidate){definitions});
    }
  return combined;
}

FlyCandidates flyExpandSweep(FlyArena *arena, FlyWords *definitions) {
  FlyWords fixed = {0};
  FlyCandidates candidates = {0};
  FLY_PUSH(arena, candidates, (FlyCandidate){0});
  FLY_FOR_EACH (definition, *definitions) {
    FlyWords choices = {0};
    const char *problem = split(arena, *definition, &choices);
    for (const char **earlier = definitions->items; earlier != definition; ++earlier)
      if (!strncmp(*earlier, *definition, strcspn(*definition, "=") + 1))
        problem = "that parameter is given twice; list all its values at once, with commas";
    if (candidates.count * choices.count > MOST_CANDIDATES)
      problem = flyFormat(arena, "that makes more than %d candidates", MOST_CANDIDATES);
    if (problem) {
      flyUsageError("-D %s: %s", *definition, problem);
      return (FlyCandidates){0};
    }
    if (choices.count == 1)
      FLY_PUSH(arena, fixed, *definition);
    else
      candidates = combine(arena, candidates, choices);
  }
  *definitions = fixed;
  return candidates;
}

const char *flyFillInSizes(FlyArena *arena, const char *argument, FlyWords definitions) {
  if (!flyPatternMatches("*[*]", argument))
    return argument;
  FlyText filled = {arena};
  for (const char *at = argument; *at;) {
    size_t length = strcspn(at, "[], ");
    const char *value = NULL;
    FLY_FOR_EACH (definition, definitions)
      if (at != argument && length == strcspn(*definition, "=") &&
          !strncmp(*definition, at, length))
        value = *definition + length + 1;
    length += !length;
    flyTextAppend(&filled, value ? value : at, value ? strlen(value) : length);
    at += length;
  }
  return flyTextString(&filled);
}
