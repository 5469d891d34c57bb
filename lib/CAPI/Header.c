// Writes the C header of a host object. For each host function it has an inline function that takes
// the arguments one by one, packs them into slots and calls the runtime.

#include "CAPI/Signature.h"

#include "Target/Host.h"

#include <ctype.h>

static const char *typeInC(FlyArena *arena, FlyNumber number) {
  if (number.kind == FLY_F64 || number.kind == FLY_F32)
    return number.kind == FLY_F64 ? "double" : "float";
  if (number.bits == 1)
    return "bool";
  unsigned bits = 8;
  while (bits < number.bits)
    bits *= 2;
  // A 16-bit float travels as its bits.
  bool isUnsigned = number.kind == FLY_UNSIGNED || flyIsFloat(number);
  return flyFormat(arena, "%sint%u_t", isUnsigned ? "u" : "", bits);
}

// What one slot holds: its members, and their names in the same order.
typedef struct SlotText {
  FlyText members, names;
  unsigned count;
} SlotText;

static void addParameter(FlyText *declaration, SlotText *slot, const char *type, const char *name) {
  flyTextFormat(declaration, ",\n    %s %s", type, name);
  flyTextFormat(&slot->members, " %s %s;", type, name);
  flyTextFormat(&slot->names, "%s%s", slot->count++ ? ", " : "", name);
}

static void writeFunction(FlyArena *arena, const FlyEntrySignature *signature, FlyText *out) {
  size_t slotCount = signature->slots.count;
  SlotText *slots = FLY_NEW_ARRAY(arena, SlotText, slotCount);
  for (size_t i = 0; i < slotCount; ++i)
    slots[i] = (SlotText){{arena}, {arena}};

  FlyText declaration = {arena};
  flyTextFormat(out, "\nvoid " FLY_HOST_ENTRY_PREFIX "%s(void **arguments);\n\n", signature->name);
  for (size_t i = 0; i < signature->parameters.count; ++i) {
    const FlyEntryParameter *parameter = &signature->parameters.items[i];
    const char *name = flyFormat(arena, "arg%zu", i);
    flyTextFormat(out, "// %s%s%s: %s\n", name, parameter->name ? ", " : "",
                  parameter->name ? parameter->name : "", parameter->type);
    bool isNumber = parameter->kind == FLY_NUMBER_PARAMETER;
    addParameter(&declaration, &slots[parameter->slot],
                 isNumber ? typeInC(arena, parameter->number) : "FlyDeviceAddress", name);
    if (parameter->kind != FLY_TENSOR_PARAMETER)
      continue;
    FlyPackedLeaves leaves = flyPackedLeavesOf(arena, parameter->function);
    FLY_FOR_EACH (leaf, leaves)
      addParameter(
          &declaration, &slots[parameter->slot + 1],
          typeInC(arena, flyIntNumber(leaf->value.width)),
          flyFormat(arena, "%s_%s%u", name, leaf->isStride ? "stride" : "size", leaf->index));
  }

  FlyText body = {arena}, list = {arena};
  bool hasStream = false;
  for (size_t i = 0; i < slotCount; ++i) {
    const char *value = flyTextString(&slots[i].names);
    if (signature->slots.items[i].isStream) {
      hasStream = true;
      value = "stream.ptr";
    } else if (slots[i].count > 1) {
      flyTextFormat(&body, "  struct __attribute__((packed)) {%s } slot%zu = {\n      %s};\n",
                    flyTextString(&slots[i].members), i, value);
      value = flyFormat(arena, "slot%zu", i);
    }
    flyTextFormat(&list, "&%s, ", value);
  }
  flyTextFormat(
      out,
      "static inline bool launch_%s(\n    FlyDevice device%s%s) {\n%s"
      "  void *arguments[] = {%sNULL};\n"
      "  return flyDeviceCallHostFunction(device, " FLY_HOST_ENTRY_PREFIX "%s, arguments);\n}\n",
      signature->name, flyTextString(&declaration), hasStream ? ",\n    FlyStream stream" : "",
      flyTextString(&body), flyTextString(&list), signature->name);
}

static bool checkExportable(const FlyEntrySignature *signature, FlyDiagnosticSink sink) {
  const char *obstacle = signature->obstacle;
  for (const char *at = signature->name; *at; ++at)
    if (!isalnum((unsigned char)*at) && *at != '_')
      obstacle = "its name may have only letters, digits and '_'";
  if (obstacle)
    flyDiagnose(sink, FLY_ERROR, signature->location,
                "cannot declare '%s' in C: %s; make it private to leave it out", signature->name,
                obstacle);
  return !obstacle;
}

bool flyWriteHostHeader(const FlyEntrySignature *signatures, size_t count, const char *chip,
                        bool loadsExplicitly, FlyDiagnosticSink sink, FlyText *out) {
  flyTextFormat(out,
                "// Written by Fly, for an object file with kernels for %s.\n"
                "// Sizes and strides count elements. Only a fly.entry checks its arguments.\n\n"
                "#pragma once\n\n#include \"Fly/Runtime.h\"\n\n"
                "#ifdef __cplusplus\nextern \"C\" {\n#endif\n",
                chip);
  if (loadsExplicitly)
    flyTextPut(out, "\n// Call both before the first launch. `error` is 0 on success.\n"
                    "void flydsl_gpu_module_init(void **module, int32_t *error);\n"
                    "void flydsl_gpu_module_load_to_device(void **module, int32_t *error);\n");
  bool ok = true;
  for (size_t i = 0; i < count; ++i)
    if (checkExportable(&signatures[i], sink))
      writeFunction(out->arena, &signatures[i], out);
    else
      ok = false;
  flyTextPut(out, "\n#ifdef __cplusplus\n}\n#endif\n");
  return ok;
}
