// Reads and writes the headers of tensor files.
//
// A .npy file starts with a magic string, a version, a length and a Python dict. A .safetensors
// file starts with a length and a JSON object that has a member for each tensor.

#include "fly/TensorFile.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_HEADER_BYTES = 100 << 20 };

static const char npyMagic[] = "\x93NUMPY";

// Reading takes the first row that fits. NumPy has no names for the rows after f64: they are saved
// as their bits.
static const FlyElementType elementTypes[] = {
    {"i1", 1, "b1", "BOOL"},
    {"si8", 1, "i1", "I8"},
    {"si16", 2, "i2", "I16"},
    {"si32", 4, "i4", "I32"},
    {"si64", 8, "i8", "I64"},
    {"ui8", 1, "u1", "U8"},
    {"ui16", 2, "u2", "U16"},
    {"ui32", 4, "u4", "U32"},
    {"ui64", 8, "u8", "U64"},
    {"f16", 2, "f2", "F16"},
    {"f32", 4, "f4", "F32"},
    {"f64", 8, "f8", "F64"},
    {"bf16", 2, "u2", "BF16"},
    {"f8E4M3FN", 1, "u1", "F8_E4M3"},
    {"f8E5M2", 1, "u1", "F8_E5M2"},
    {"f8E4M3FNUZ", 1, "u1", "F8_E4M3FNUZ"},
    {"f8E5M2FNUZ", 1, "u1", "F8_E5M2FNUZ"},
    {"f8E8M0FNU", 1, "u1", "F8_E8M0"},
};

// By one of the three names in a row.
static const FlyElementType *findElementType(size_t memberOffset, const char *name) {
  for (size_t i = 0; i < FLY_COUNT(elementTypes); ++i)
    if (!strcmp(*(const char *const *)((const char *)&elementTypes[i] + memberOffset), name))
      return &elementTypes[i];
  return NULL;
}

static const char *addDimension(FlyTensorFile *tensor, long long size) {
  if (tensor->rank == FLY_MAX_TENSOR_RANK)
    return "it has more than 64 dimensions";
  double span = size ? (double)size : 1;
  for (size_t i = 0; i < tensor->rank; ++i)
    span *= tensor->shape[i] ? (double)tensor->shape[i] : 1;
  if (size < 0 || span > 0x1p56)
    return "its shape is negative or impossibly large";
  tensor->shape[tensor->rank++] = size;
  tensor->elements *= size;
  return NULL;
}

static const char *skipSpaces(const char *text) { return text + strspn(text, " \t\n"); }

// Reads `1, 2, 3` up to `closer`. Python 2 wrote an L after each.
static const char *readShape(FlyTensorFile *tensor, const char *text, char closer) {
  for (text = skipSpaces(text); *text != closer; text = skipSpaces(text + (*text == ','))) {
    char *end;
    const char *problem = addDimension(tensor, strtoll(text, &end, 10));
    if (problem)
      return problem;
    const char *next = skipSpaces(end + (*end == 'L'));
    if (end == text || (*next != ',' && *next != closer))
      return "its shape is not a list of integers";
    text = next;
  }
  return NULL;
}

typedef struct Source {
  FlyArena *arena;
  int file;
  uint64_t size;
} Source;

// Null if the file ends first.
static char *readBytes(Source source, uint64_t offset, uint64_t length) {
  if (offset > source.size || length > source.size - offset || length > MAX_HEADER_BYTES)
    return NULL;
  char *bytes = flyArenaAllocate(source.arena, length + 1);
  return pread(source.file, bytes, length, (off_t)offset) == (ssize_t)length ? bytes : NULL;
}

// The header that a little-endian length of `lengthBytes` at `offset` announces.
static char *readHeader(Source source, uint64_t offset, unsigned lengthBytes,
                        FlyTensorFile *tensor) {
  const char *bytes = readBytes(source, offset, lengthBytes);
  uint64_t length = 0;
  for (unsigned i = lengthBytes; bytes && i--;)
    length = length << 8 | (unsigned char)bytes[i];
  tensor->dataOffset = offset + lengthBytes + length;
  return bytes ? readBytes(source, offset + lengthBytes, length) : NULL;
}

//===-- .npy ------------------------------------------------------------------------------------===

// Where the value of a key starts, or "".
static const char *findValue(const char *dict, const char *key) {
  const char *at = strstr(dict, key);
  at = at && at[strlen(key)] ? skipSpaces(at + strlen(key) + 1) : "";
  return *at == ':' ? skipSpaces(at + 1) : "";
}

static const char *readNpyType(FlyArena *arena, const char *value, FlyTensorFile *tensor) {
  if (*value != '\'' && *value != '"')
    return *value == '[' ? "it holds records, not numbers" : "its header has no 'descr'";
  char *descr = flyArenaString(arena, value + 1, strcspn(value + 1, "'\""));
  char *code = descr + strspn(descr, "<>|=");
  tensor->isBigEndian = *descr == '>';
  // ml_dtypes' arrays are saved as raw bytes, except for one.
  const char *asBits = *code == 'V' ? flyFormat(arena, "u%s", code + 1) : code;
  tensor->element = !strcmp(code, "f1") ? findElementType(offsetof(FlyElementType, name), "f8E5M2")
                                        : findElementType(offsetof(FlyElementType, numpy), asBits);
  return tensor->element ? NULL : flyFormat(arena, "its element type '%s' is not supported", descr);
}

static const char *openNpy(Source source, FlyTensorFile *tensor) {
  const char *version = readBytes(source, strlen(npyMagic), 2);
  if (version && (version[0] < 1 || version[0] > 3))
    return flyFormat(source.arena, "it has the unknown .npy version %d", version[0]);
  const char *dict = version ? readHeader(source, 8, version[0] == 1 ? 2 : 4, tensor) : NULL;
  if (!dict)
    return "it is cut off in its header";
  const char *problem = readNpyType(source.arena, findValue(dict, "descr"), tensor);
  const char *order = findValue(dict, "fortran_order"), *shape = findValue(dict, "shape");
  tensor->isFortranOrder = !strncmp(order, "True", 4);
  if (!problem && ((!tensor->isFortranOrder && strncmp(order, "False", 5) != 0) || *shape != '('))
    return "its header lacks 'fortran_order' or 'shape'";
  return problem ? problem : readShape(tensor, shape + 1, ')');
}

static void writeNpyHeader(const FlyTensorFile *tensor, FlyText *out) {
  FlyText dict = {out->arena};
  flyTextFormat(&dict, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                tensor->element->bytes == 1 ? '|' : '<', tensor->element->numpy);
  for (size_t i = 0; i < tensor->rank; ++i)
    flyTextFormat(&dict, "%s%lld", i ? ", " : "", (long long)tensor->shape[i]);
  flyTextPut(&dict, tensor->rank == 1 ? ",), }" : "), }");
  // The data starts at a multiple of 64 bytes.
  flyTextFormat(&dict, "%*s\n", (int)(63 - (10 + dict.length) % 64), "");
  flyTextPut(out, npyMagic);
  flyTextAppend(out, (const char[]){1, 0, (char)dict.length, (char)(dict.length >> 8)}, 4);
  flyTextPut(out, flyTextString(&dict));
}

//===-- .safetensors ----------------------------------------------------------------------------===

static const char *listNames(FlyArena *arena, json_t *tensors) {
  enum { MOST = 8 };
  FlyText names = {arena};
  size_t count = 0;
  for (void *at = json_object_iter(tensors); at && count <= MOST;
       at = json_object_iter_next(tensors, at), ++count)
    flyTextFormat(&names, "%s%s", count ? ", " : "",
                  count < MOST ? json_object_iter_key(at) : "...");
  return count ? flyTextString(&names) : "none";
}

static const char *readSafetensor(FlyArena *arena, json_t *tensors, const char *name,
                                  FlyTensorFile *tensor) {
  json_object_del(tensors, "__metadata__");
  if (!name && json_object_size(tensors) != 1)
    return flyFormat(arena, "it does not hold just one tensor, so write FILE:NAME; it has %s",
                     listNames(arena, tensors));
  json_t *entry =
      name ? json_object_get(tensors, name) : json_object_iter_value(json_object_iter(tensors));
  if (!entry)
    return flyFormat(arena, "it has no tensor '%s'; it has %s", name, listNames(arena, tensors));

  const char *type;
  json_t *shape;
  json_int_t begin, end;
  if (json_unpack(entry, "{s:s, s:o, s:[II]}", "dtype", &type, "shape", &shape, "data_offsets",
                  &begin, &end) ||
      !json_is_array(shape) || begin < 0 || end < begin)
    return "its header lacks a proper 'dtype', 'shape' or 'data_offsets'";
  // Two 4-bit floats share a byte, which is how a kernel takes them.
  bool isPacked = !strcmp(type, "F4");
  tensor->element = findElementType(offsetof(FlyElementType, safetensors), isPacked ? "U8" : type);
  if (!tensor->element)
    return flyFormat(arena, "its element type '%s' is not supported", type);
  for (size_t i = 0, rank = json_array_size(shape); i < rank; ++i) {
    json_t *size = json_array_get(shape, i);
    const char *problem =
        json_is_integer(size)
            ? addDimension(tensor, json_integer_value(size) / (isPacked && i + 1 == rank ? 2 : 1))
            : "its shape is not a list of integers";
    if (problem)
      return problem;
  }
  tensor->dataOffset += begin;
  return end - begin == tensor->elements * tensor->element->bytes
             ? NULL
             : "its 'data_offsets' do not agree with its shape";
}

static const char *openSafetensors(Source source, const char *name, FlyTensorFile *tensor) {
  const char *header = readHeader(source, 0, 8, tensor);
  if (!header)
    return "it is cut off in its header";
  json_error_t error;
  json_t *tensors = json_loads(header, 0, &error);
  if (!tensors)
    return flyFormat(source.arena, "its header is not JSON: %s", error.text);
  const char *problem = readSafetensor(source.arena, tensors, name, tensor);
  json_decref(tensors);
  return problem;
}

static void writeSafetensorsHeader(const FlyTensorFile *tensor, FlyText *out) {
  FlyText json = {out->arena};
  flyTextFormat(&json, "{\"tensor\":{\"dtype\":\"%s\",\"shape\":[", tensor->element->safetensors);
  for (size_t i = 0; i < tensor->rank; ++i)
    flyTextFormat(&json, "%s%lld", i ? "," : "", (long long)tensor->shape[i]);
  flyTextFormat(&json, "],\"data_offsets\":[0,%lld]}}",
                (long long)tensor->elements * tensor->element->bytes);
  flyTextFormat(&json, "%*s", (int)(-json.length % 8), "");
  flyTextAppend(out, (const char *)&(uint64_t){json.length}, 8);
  flyTextPut(out, flyTextString(&json));
}

//===-- Either ----------------------------------------------------------------------------------===

static const char *openFile(Source source, const char *name, FlyTensorFile *tensor) {
  const char *magic = readBytes(source, 0, strlen(npyMagic)), *brace = readBytes(source, 8, 1);
  const char *problem;
  if (magic && !strcmp(magic, npyMagic))
    problem = name ? "a .npy file has no named tensors" : openNpy(source, tensor);
  else if (brace && *brace == '{')
    problem = openSafetensors(source, name, tensor);
  else
    problem = source.size < 9 ? "it is cut off in its header"
                              : "it is neither a .npy nor a .safetensors file";
  if (problem || !tensor->element)
    return problem;
  uint64_t end = tensor->dataOffset + (uint64_t)tensor->elements * tensor->element->bytes;
  return end <= source.size
             ? NULL
             : flyFormat(source.arena,
                         "it is cut off: it has %llu bytes, but its header needs %llu",
                         (unsigned long long)source.size, (unsigned long long)end);
}

static const char *openZeros(FlyArena *arena, const char *argument, FlyTensorFile *tensor) {
  size_t length = strcspn(argument, "[");
  bool isSignless = *argument == 'i' && strncmp(argument, "i1[", 3) != 0;
  const char *name = flyFormat(arena, "%s%.*s", isSignless ? "s" : "", (int)length, argument);
  tensor->element = findElementType(offsetof(FlyElementType, name), name);
  if (!tensor->element)
    return flyFormat(arena, "it is no file, and '%.*s' is no element type", (int)length, argument);
  return readShape(tensor, argument + length + 1, ']');
}

const char *flyTensorOpen(FlyArena *arena, const char *argument, FlyTensorFile *tensor) {
  *tensor = (FlyTensorFile){.elements = 1};
  bool exists = access(argument, F_OK) == 0;
  if (!exists && strchr(argument, '[') && argument[strlen(argument) - 1] == ']')
    return openZeros(arena, argument, tensor);
  const char *colon = exists ? NULL : strchr(argument, ':');
  tensor->path = colon ? flyArenaString(arena, argument, colon - argument) : argument;

  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  int file = open(tensor->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0)
    return strerror(errno);
  struct stat status;
  const char *problem =
      fstat(file, &status) == 0 && S_ISREG(status.st_mode)
          ? openFile((Source){arena, file, status.st_size}, colon ? colon + 1 : NULL, tensor)
          : "it is not a regular file";
  close(file);
  return problem;
}

void flyTensorWriteHeader(const FlyTensorFile *tensor, bool asSafetensors, FlyText *out) {
  (asSafetensors ? writeSafetensorsHeader : writeNpyHeader)(tensor, out);
}
