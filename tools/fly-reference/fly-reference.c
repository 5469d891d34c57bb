// Writes the reference page from TableGen's JSON dump of include/Fly/*.td. mlir-tblgen's own pages
// would describe the C++ classes, which here only forward to C.

#include <ctype.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static json_t *records;

static const char *text(const json_t *record, const char *field) {
  const char *value = json_string_value(json_object_get(record, field));
  return value ? value : "";
}

static json_t *resolve(const json_t *reference) {
  return json_object_get(records, text(reference, "def"));
}

static json_t *follow(const json_t *record, const char *field) {
  return resolve(json_object_get(record, field));
}

static bool isA(const json_t *record, const char *class) {
  const json_t *classes = json_object_get(record, "!superclasses");
  for (size_t i = 0; i < json_array_size(classes); ++i)
    if (!strcmp(json_string_value(json_array_get(classes, i)), class))
      return true;
  return false;
}

// As in "FlyOps.td:88".
static const char *placeOf(const json_t *record) {
  return json_string_value(json_array_get(json_object_get(record, "!locs"), 0));
}

static int targetRank(const char *place) {
  return strstr(place, "NVVM") ? 2 : !!strstr(place, "ROCDL");
}

static int bySource(const void *a, const void *b) {
  const char *x = placeOf(*(json_t *const *)a), *y = placeOf(*(json_t *const *)b);
  int targetLast = targetRank(x) - targetRank(y);
  return targetLast ? targetLast : strverscmp(x, y);
}

// The summary, then the description without the indentation that it has in its file.
static void printProse(const json_t *record) {
  const char *summary = text(record, "summary");
  const char *at = isA(record, "EnumAttr") ? "" : text(record, "description");
  if (*summary)
    printf("%c%s.%s", toupper(*summary), summary + 1, *at ? "\n" : "");
  at += strspn(at, "\n");
  size_t indent = strspn(at, " ");
  const char *end = at + strlen(at);
  while (end > at && isspace((unsigned char)end[-1]))
    --end;
  for (size_t column = 0; at < end; column = *at++ == '\n' ? 0 : column + 1)
    if (column >= indent || *at != ' ')
      putchar(*at);
  printf("\n");
}

static void printDialect(const json_t *dialect) {
  printf("\n### `%s`\n\n", text(dialect, "name"));
  printProse(dialect);
}

static void printType(const json_t *type) {
  printf("\n### `!%s`\n\n", text(type, "typeName"));
  printProse(type);
}

static void printAttribute(const json_t *attribute) {
  printf("\n### `#%s`\n\n", text(attribute, "attrName"));
  printProse(attribute);
  const json_t *cases = json_object_get(follow(attribute, "enum"), "enumerants");
  for (size_t i = 0, count = json_array_size(cases); i < count; ++i)
    printf("%s`%s`%s", i ? ", " : "One of ", text(resolve(json_array_get(cases, i)), "str"),
           i + 1 == count ? ".\n" : "");
}

// The attributes in one of an op's lists, or else the values.
static void printList(const json_t *op, const char *field, bool attributes, const char *title) {
  const json_t *items = json_object_get(json_object_get(op, field), "args");
  bool any = false;
  for (size_t i = 0; i < json_array_size(items); ++i) {
    const json_t *item = json_array_get(items, i), *kind = resolve(json_array_get(item, 0));
    kind = isA(kind, "OpVariable") ? follow(kind, "constraint") : kind;
    if (isA(kind, "Attr") != attributes)
      continue;
    bool many = isA(kind, "Variadic");
    bool optional = isA(kind, "Optional") || *text(kind, "defaultValue") ||
                    json_integer_value(json_object_get(kind, "isOptional"));
    printf("%s `%s`%s (%s%s)", any ? "," : title, json_string_value(json_array_get(item, 1)),
           many ? "..." : "", optional ? "optional: " : "",
           text(many ? follow(kind, "baseType") : kind, "summary"));
    any = true;
  }
  printf("%s", any ? "\n" : "");
}

static void printOp(const json_t *op) {
  printf("\n### `%s.%s`\n\n", text(follow(op, "opDialect"), "name"), text(op, "opName"));
  printProse(op);
  // The others hold expressions, and their descriptions show how they are written.
  if (!isA(op, "Fly_OpBase"))
    return;
  printf("\n");
  printList(op, "arguments", false, "- Operands:");
  printList(op, "arguments", true, "- Attributes:");
  printList(op, "results", false, "- Results:");
  if (*text(op, "assemblyFormat"))
    printf("- Format: `` %s ``\n", text(op, "assemblyFormat"));
}

static void printPass(const json_t *pass) {
  printf("\n### `--%s`\n\n", text(pass, "argument"));
  printProse(pass);
  const json_t *options = json_object_get(pass, "options");
  for (size_t i = 0; i < json_array_size(options); ++i) {
    const json_t *option = resolve(json_array_get(options, i));
    printf("%s- `%s`: %s.\n", i ? "" : "\n", text(option, "argument"), text(option, "description"));
  }
}

// Fly's records of a class, in the order of the source. Those of MLIR's own files are left out.
static bool printSection(const char *title, const char *class, void (*print)(const json_t *)) {
  const json_t *names = json_object_get(json_object_get(records, "!instanceof"), class);
  const json_t **found = calloc(json_array_size(names) + 1, sizeof(json_t *));
  size_t count = 0;
  for (size_t i = 0; found && i < json_array_size(names); ++i) {
    const char *name = json_string_value(json_array_get(names, i));
    if (strstr(name, "Fly"))
      found[count++] = json_object_get(records, name);
  }
  if (count)
    qsort(found, count, sizeof(json_t *), bySource);
  else
    fprintf(stderr, "fly-reference: error: the input has no %s of Fly's\n", class);
  printf("\n## %s\n", title);
  for (size_t i = 0; i < count; ++i)
    print(found[i]);
  free(found);
  return count;
}

int main(void) {
  json_error_t error;
  records = json_loadf(stdin, 0, &error);
  if (!records) {
    fprintf(stderr, "<stdin>:%d:%d: error: %s\n", error.line, error.column, error.text);
    return 1;
  }
  printf("# Reference\n\n"
         "`make reference` writes this page from the `.td` files in `include/Fly`. "
         "[dialect.md](dialect.md) has the\nrules that the typed ops share. Unless its entry shows "
         "otherwise, an op is written\n\n"
         "    %%result = fly.NAME(%%operands) {attributes} : (types) -> types\n\n"
         "[Dialects](#dialects), [types](#types), [attributes](#attributes), [ops](#ops), "
         "[passes](#passes)\n");
  bool whole = printSection("Dialects", "Dialect", printDialect) &&
               printSection("Types", "TypeDef", printType) &&
               printSection("Attributes", "AttrDef", printAttribute) &&
               printSection("Ops", "Op", printOp) && printSection("Passes", "PassBase", printPass);
  json_decref(records);
  return !whole;
}
