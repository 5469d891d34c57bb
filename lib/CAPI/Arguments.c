// Checks a caller's arguments against their parameters, and writes them into the slots.
//
// A tensor meets a layout leaf by leaf: dimension i of the one is leaf i of the other. A static
// layout that is nested or swizzled has no such reading, and takes any dense tensor of its size.

#include "CAPI/Signature.h"

#include "Support/SmallFloat.h"

#include <float.h>
#include <math.h>

// One argument on its way.
typedef struct Binding {
  FlyAlgebra alg;
  const FlyEntrySignature *signature;
  size_t position;
  const FlyEntryParameter *parameter;
  const FlyArgument *argument;
  FlyDiagnosticSink sink;
} Binding;

// Always false.
FLY_PRINTF(2) static bool refuse(Binding *binding, const char *format, ...) {
  FlyText text = {binding->alg.arena};
  FlyString label = binding->argument->label;
  const char *name = binding->parameter->name;
  if (name)
    flyTextFormat(&text, "argument %s", name);
  else
    flyTextFormat(&text, "argument %zu", binding->position);
  if (label.length &&
      !(name && strlen(name) == label.length && !memcmp(name, label.data, label.length)))
    flyTextFormat(&text, " (%.*s)", (int)label.length, label.data);
  flyTextFormat(&text, " of '%s' ", binding->signature->name);
  FLY_FORMAT_ARGUMENTS(&text, format);
  flyDiagnose(binding->sink, FLY_ERROR, binding->signature->location, "%s; its type is %s",
              flyTextString(&text), binding->parameter->type);
  return false;
}

//===-- Numbers ---------------------------------------------------------------------------------===

// Signless integers count as signed, except for i1. `what` starts the message, as in "is".
static bool checkInteger(Binding *binding, const char *what, int64_t value, FlyNumber type,
                         int64_t multiple) {
  bool isUnsigned = type.kind == FLY_UNSIGNED || type.bits == 1;
  unsigned magnitudeBits = type.bits - !isUnsigned;
  int64_t highest = magnitudeBits >= 63 ? INT64_MAX : ((int64_t)1 << magnitudeBits) - 1;
  if (value > highest || value < (isUnsigned ? 0 : -highest - 1))
    return refuse(binding, "%s %lld, which does not fit in %s", what, (long long)value,
                  flyNumberText(binding->alg.arena, type));
  return value % multiple == 0 || refuse(binding, "%s %lld, which is not a multiple of %lld", what,
                                         (long long)value, (long long)multiple);
}

static bool packFloat(Binding *binding, double value, char *to) {
  FlyNumberKind kind = binding->parameter->number.kind;
  double rounded = value;
  if (kind == FLY_F64) {
    memcpy(to, &value, sizeof value);
  } else if (kind == FLY_F32) {
    float single = (float)value;
    memcpy(to, &single, sizeof single);
    rounded = single;
  } else {
    FlySmallFloat format = kind == FLY_F16 ? FLY_FLOAT_F16 : FLY_FLOAT_BF16;
    uint16_t code = flySmallFloatEncode(format, value);
    memcpy(to, &code, sizeof code);
    rounded = flySmallFloatDecode(format, code);
  }
  return !isinf(rounded) || isinf(value) || refuse(binding, "is %g, which is too large", value);
}

static bool packNumber(Binding *binding, char *to) {
  const FlyArgument *argument = binding->argument;
  FlyNumber type = binding->parameter->number;
  bool isInteger = argument->kind == FlyArgumentInteger;
  if (argument->kind == FlyArgumentTensor)
    return refuse(binding, "is a tensor, but must be a number");
  if (flyIsFloat(type))
    return packFloat(binding, isInteger ? (double)argument->integer : argument->real, to);
  if (!isInteger && fabs(argument->real) >= 0x1p63)
    return refuse(binding, "is %g, which is beyond 64-bit signed integers", argument->real);
  if (!isInteger)
    return refuse(binding, "is %g, but must be written as an integer", argument->real);
  memcpy(to, &argument->integer, (type.bits + 7) / 8);
  return checkInteger(binding, "is", argument->integer, type, binding->parameter->multiple);
}

//===-- Tensors ---------------------------------------------------------------------------------===

static bool standsFor(FlyNumber given, FlyNumber wanted) {
  if (wanted.kind == FLY_NO_NUMBER || flyNumberSame(given, wanted))
    return true;
  if (flyIsFloat(given))
    return false;
  if (wanted.bits > 1 && wanted.bits < 8)
    return given.kind == FLY_UNSIGNED && given.bits == 8;
  if (flyIsFloat(wanted))
    return given.kind == FLY_UNSIGNED && given.bits == wanted.bits &&
           (wanted.kind == FLY_BF16 || wanted.bits == 8);
  return flyMemoryBits(given) == flyMemoryBits(wanted) &&
         (given.kind == FLY_SIGNLESS || wanted.kind == FLY_SIGNLESS);
}

static const char *shapeText(Binding *binding, const int64_t *sizes) {
  FlyText text = {binding->alg.arena};
  for (size_t i = 0; i < binding->argument->tensor.rank; ++i)
    flyTextFormat(&text, "%s%lld", i ? ", " : "", (long long)sizes[i]);
  return flyFormat(binding->alg.arena, "(%s)", flyTextString(&text));
}

static bool checkElementsAndShape(Binding *binding) {
  if (binding->parameter->kind == FLY_NUMBER_PARAMETER)
    return refuse(binding, "is a tensor, but must be a number");
  if (binding->argument->kind != FlyArgumentTensor)
    return refuse(binding, "is a number, but must be a tensor");
  const FlyTensor *tensor = &binding->argument->tensor;
  FlyString name = tensor->elementType;
  FlyAlgebra reading = {binding->alg.arena};
  const char *text = flyArenaString(reading.arena, name.length ? name.data : "", name.length);
  FlyParser parser = {&reading, text, text + name.length};
  FlyNumber given = flyParseScalar(&parser);
  flyParserExpectEnd(&parser);
  if (reading.error)
    return refuse(binding, "has the unknown element type '%s'", text);
  if (!standsFor(given, binding->parameter->number))
    return refuse(binding, "holds %s, but must hold %s", text,
                  flyNumberText(reading.arena, binding->parameter->number));
  double elements = 1;
  for (size_t i = 0; i < tensor->rank; ++i) {
    elements *= tensor->shape[i] ? (double)tensor->shape[i] : 1;
    if (tensor->shape[i] < 0 || elements > 0x1p56)
      return refuse(binding, "has the impossible shape %s", shapeText(binding, tensor->shape));
  }
  return true;
}

// Returns the number of elements.
static int64_t writeDenseStrides(const FlyTensor *tensor, int64_t *strides) {
  int64_t elements = 1;
  for (size_t i = tensor->rank; i--; elements *= tensor->shape[i])
    strides[i] = elements;
  return elements;
}

// The layout's leaves, if the tensor is to be read against them.
static bool findLeaves(Binding *binding, FlyModes *leaves) {
  const FlyFunction *function = binding->parameter->function;
  if (binding->parameter->kind != FLY_TENSOR_PARAMETER || function->kind != FLY_PLAIN_FUNCTION)
    return false;
  *leaves = flyLeaves(&binding->alg, function->plain);
  return !function->isStatic || leaves->count == flyRank(function->plain) ||
         leaves->count == binding->argument->tensor.rank;
}

static bool checkRank(Binding *binding, FlyModes leaves) {
  const FlyTensor *tensor = &binding->argument->tensor;
  return tensor->rank == leaves.count ||
         refuse(binding, "has the shape %s, but must have %zu dimension%s",
                shapeText(binding, tensor->shape), leaves.count, leaves.count == 1 ? "" : "s");
}

// A count of the tensor's elements, in the parameter's. They differ for packed types.
static int64_t unpacked(const Binding *binding, int64_t count) {
  int64_t bits = flyMemoryBits(binding->parameter->number);
  return bits < 8 ? (int64_t)((__int128)count * 8 / bits) : count;
}

static bool isPackedAlong(const Binding *binding, const FlyLayout *leaf) {
  return flyMemoryBits(binding->parameter->number) < 8 && flyStrideIs(leaf, 1);
}

static bool checkStorage(Binding *binding, const int64_t *strides) {
  const FlyTensor *tensor = &binding->argument->tensor;
  int64_t *dense = FLY_NEW_ARRAY(binding->alg.arena, int64_t, tensor->rank);
  int64_t elements = writeDenseStrides(tensor, dense);
  for (size_t i = 0; i < tensor->rank && elements; ++i)
    if (tensor->shape[i] > 1 && strides[i] != dense[i])
      return refuse(binding, "has the strides %s, but must be dense", shapeText(binding, strides));
  int64_t needed = flyLayoutCosize(&binding->alg, binding->parameter->function->plain).value;
  return unpacked(binding, elements) == needed ||
         refuse(binding, "has %lld elements, but must have %lld",
                (long long)unpacked(binding, elements), (long long)needed);
}

static bool checkLeaf(Binding *binding, const char *what, size_t dimension, int64_t value,
                      FlyInt leaf) {
  const char *start = flyFormat(binding->alg.arena, "has in dimension %zu the %s", dimension, what);
  if (!flyIntIsStatic(leaf))
    return checkInteger(binding, start, value, flyIntNumber(leaf.width), leaf.value);
  return value == leaf.value || refuse(binding, "%s %lld, but must have %lld", start,
                                       (long long)value, (long long)leaf.value);
}

static bool packLayout(Binding *binding, FlyModes leaves, const int64_t *given, void **slots) {
  const FlyTensor *tensor = &binding->argument->tensor;
  int64_t *sizes = FLY_NEW_ARRAY(binding->alg.arena, int64_t, tensor->rank);
  int64_t *strides = FLY_NEW_ARRAY(binding->alg.arena, int64_t, tensor->rank);
  bool isEmpty = !writeDenseStrides(tensor, strides);
  double span = 0;
  for (size_t i = 0; i < tensor->rank; ++i) {
    const FlyLayout *leaf = leaves.items[i];
    FlyInt stride = leaf->stride->n;
    bool isPacked = isPackedAlong(binding, leaf);
    sizes[i] = isPacked ? unpacked(binding, tensor->shape[i]) : tensor->shape[i];
    strides[i] = isPacked ? given[i] : unpacked(binding, given[i]);
    // A stride that is never stepped may be anything, so it becomes one that the type allows.
    if ((isEmpty || tensor->shape[i] == 1) &&
        (flyIntIsStatic(stride) || strides[i] % stride.value || strides[i] != (int32_t)strides[i]))
      strides[i] = stride.value;
    if (!checkLeaf(binding, "size", i, sizes[i], leaf->n) ||
        !checkLeaf(binding, "stride", i, strides[i], stride))
      return false;
    span += isEmpty ? 0 : (double)(sizes[i] - 1) * fabs((double)strides[i]);
  }

  bool isWide = flyLayoutKnownSpan(binding->parameter->function->plain) > INT32_MAX;
  FlyPackedLeaves packed = flyPackedLeavesOf(binding->alg.arena, binding->parameter->function);
  size_t offset = 0;
  FLY_FOR_EACH (leaf, packed) {
    char *to = (char *)slots[binding->parameter->slot + 1] + offset;
    memcpy(to, &(leaf->isStride ? strides : sizes)[leaf->index], leaf->value.width / 8);
    offset += leaf->value.width / 8;
    isWide |= leaf->value.width == 64;
  }
  return isWide || span <= INT32_MAX ||
         refuse(binding, "spans %.0f elements, more than 32-bit offsets reach", span + 1);
}

static bool packTensor(Binding *binding, void **slots) {
  const FlyEntryParameter *parameter = binding->parameter;
  const FlyTensor *tensor = &binding->argument->tensor;
  if (parameter->kind == FLY_POINTER_PARAMETER && binding->argument->kind == FlyArgumentInteger &&
      binding->argument->integer == 0)
    return true;
  if (!checkElementsAndShape(binding))
    return false;
  if (tensor->address % parameter->multiple)
    return refuse(binding, "lies at %#llx, which is not aligned to %lld bytes",
                  (unsigned long long)tensor->address, (long long)parameter->multiple);
  memcpy(slots[parameter->slot], &tensor->address, sizeof tensor->address);
  if (parameter->kind == FLY_POINTER_PARAMETER)
    return true;

  int64_t *dense = FLY_NEW_ARRAY(binding->alg.arena, int64_t, tensor->rank);
  writeDenseStrides(tensor, dense);
  const int64_t *strides = tensor->strides ? tensor->strides : dense;
  FlyModes leaves;
  if (!findLeaves(binding, &leaves))
    return checkStorage(binding, strides);
  return checkRank(binding, leaves) && packLayout(binding, leaves, strides, slots);
}

//===-- Calls -----------------------------------------------------------------------------------===

static bool checkCallable(const FlyEntrySignature *signature, FlyDiagnosticSink sink) {
  if (signature->obstacle)
    flyDiagnose(sink, FLY_ERROR, signature->location, "cannot call '%s': %s", signature->name,
                signature->obstacle);
  return !signature->obstacle;
}

static bool checkCount(const FlyEntrySignature *signature, size_t count, FlyDiagnosticSink sink) {
  size_t wanted = signature->parameters.count;
  if (!checkCallable(signature, sink))
    return false;
  if (count == wanted)
    return true;
  flyDiagnose(sink, FLY_ERROR, signature->location, "'%s' takes %zu argument%s, but got %zu",
              signature->name, wanted, wanted == 1 ? "" : "s", count);
  for (size_t i = 0; i < wanted; ++i) {
    const char *name = signature->parameters.items[i].name;
    flyDiagnose(sink, FLY_NOTE, signature->location, "argument %zu%s%s%s: %s", i, name ? ", " : "",
                name ? name : "",
                i < count ? ""
                : name    ? ", is missing"
                          : " is missing",
                signature->parameters.items[i].type);
  }
  return false;
}

void **flyPackArguments(FlyArena *arena, const FlyEntrySignature *signature,
                        const FlyArgument *arguments, size_t count, FlyStream stream,
                        FlyDiagnosticSink sink) {
  if (!checkCount(signature, count, sink))
    return NULL;
  void **slots = FLY_NEW_ARRAY(arena, void *, signature->slots.count);
  for (size_t i = 0; i < signature->slots.count; ++i) {
    FlySlot slot = signature->slots.items[i];
    slots[i] = slot.isStream ? flyArenaCopy(arena, &stream.ptr, sizeof stream.ptr)
                             : flyArenaAllocate(arena, slot.bytes);
  }
  bool ok = true;
  for (size_t i = 0; i < count; ++i) {
    const FlyEntryParameter *parameter = &signature->parameters.items[i];
    Binding binding = {{arena}, signature, i, parameter, &arguments[i], sink};
    ok &= parameter->kind == FLY_NUMBER_PARAMETER
              ? packNumber(&binding, (char *)slots[parameter->slot] + parameter->offset)
              : packTensor(&binding, slots);
  }
  return ok ? slots : NULL;
}

// Static strides are as the type says. The others follow what those span, last dimension first.
static bool placeAlongLeaves(Binding *binding, FlyModes leaves, int64_t *strides) {
  const FlyTensor *tensor = &binding->argument->tensor;
  int64_t bits = flyMemoryBits(binding->parameter->number);
  __int128 next = 1;
  for (int dynamic = 0; dynamic < 2; ++dynamic)
    for (size_t i = tensor->rank; i--;) {
      FlyInt stride = leaves.items[i]->stride->n;
      if (flyIntIsStatic(stride) == dynamic)
        continue;
      __int128 step = stride.value;
      if (bits < 8 && !isPackedAlong(binding, leaves.items[i]))
        step = dynamic ? step * bits / flyGcd((int64_t)(step * bits % 8), 8) : step * bits / 8;
      step = dynamic ? (next + step - 1) / step * step : step;
      if (step < 0)
        return refuse(binding, "would need a negative stride");
      next += step * (tensor->shape[i] ? tensor->shape[i] - 1 : 0);
      if (next > (__int128)1 << 56)
        return refuse(binding, "would span more than 2^56 elements");
      strides[i] = (int64_t)step;
    }
  return true;
}

bool flyChooseStrides(const FlyEntrySignature *signature, size_t position,
                      const FlyArgument *argument, int64_t *strides, FlyDiagnosticSink sink) {
  if (signature->obstacle || position >= signature->parameters.count)
    return checkCount(signature, position + 1, sink);
  FlyArena arena = {0};
  Binding binding = {{&arena}, signature, position, &signature->parameters.items[position],
                     argument, sink};
  FlyModes leaves;
  bool ok = checkElementsAndShape(&binding);
  if (ok && findLeaves(&binding, &leaves))
    ok = checkRank(&binding, leaves) && placeAlongLeaves(&binding, leaves, strides);
  else if (ok)
    writeDenseStrides(&argument->tensor, strides);
  flyArenaRelease(&arena);
  return ok;
}
