// convert-fly-to-rocdl: the conversion to LLVM, for AMD's chips.

#include "Transforms/Rocdl/Rocdl.h"

MlirValue flyCallRocdl(FlyBuilder *b, const char *name, MlirType result, FlyValueList operands,
                       FlyNamedList attributes) {
  return strncmp(name, "llvm.", 5) == 0
             ? flyEmitIntrinsic(b, name, result, operands)
             : flyEmit(b, flyFormat(b->arena, "rocdl.%s", name), result, operands, attributes);
}

static const char *scopeNamed(const char *scope) {
  static const char *const scopes[] = {"agent", "cluster", "workgroup", "wavefront",
                                       "singlethread"};
  for (size_t i = 0; i < FLY_COUNT(scopes); ++i) {
    size_t length = strlen(scopes[i]);
    if (strncmp(scope, scopes[i], length) == 0 &&
        (!scope[length] || strcmp(scope + length, "-one-as") == 0))
      return scope;
  }
  return strcmp(scope, "one-as") == 0 ? scope : NULL;
}

static void waitForTransfers(FlyConversion *c) {
  enum { GFX9_VMCNT_ZERO = 0x0F70 };
  FlyBuilder *b = &c->builder;
  if (!c->chip) {
    flyRefuse(&c->alg, "depends on the chip, and none is named");
  } else if (c->chip->bit & FLY_GFX9) {
    flyCallRocdl(b, "s.waitcnt", FLY_NO_TYPE, FLY_NO_VALUES,
                 FLY_NAMED({"bitfield", flyIntAttr(b, 32, GFX9_VMCNT_ZERO)}));
  } else if (c->chip->bit == FLY_GFX1250) {
    FlyNamedList zero = FLY_NAMED({"count", flyIntAttr(b, 16, 0)});
    flyCallRocdl(b, "s.wait.asynccnt", FLY_NO_TYPE, FLY_NO_VALUES, zero);
    flyCallRocdl(b, "s.wait.tensorcnt", FLY_NO_TYPE, FLY_NO_VALUES, zero);
  }
}

static MlirValue convertOp(FlyConversion *c, FlyOpCode code) {
  if (code == FLY_OP_GET_BUFFER_RSRC)
    return flyBufferResource(c, flyConverted(c, flyOperandAt(c->op, 0)));
  if (code == FLY_OP_WAIT_ASYNC)
    waitForTransfers(c);
  else
    flyRefuse(&c->alg, "exists only on NVIDIA's chips");
  return (MlirValue){0};
}

bool flyRunConvertToRocdl(MlirOperation root, const char *chip) {
  static const FlyVendor amd = {"ROCDL",
                                FLY_AMD,
                                flyRocdlResourceType,
                                flyRocdlMakeResource,
                                flyRocdlAccessBuffer,
                                scopeNamed,
                                flyRocdlCopy,
                                flyRocdlMultiply,
                                convertOp};
  return flyConvertFor(&amd, root, chip);
}
