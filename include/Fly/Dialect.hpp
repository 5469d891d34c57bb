// The C++ classes of Fly's dialects, as TableGen makes them.

#ifndef FLY_DIALECT_HPP
#define FLY_DIALECT_HPP

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/GPU/IR/CompilationInterfaces.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::fly::detail {
struct TextStorage;
}

#include "Fly/FlyDialect.h.inc"
#include "Fly/FlyEnums.h.inc"
#include "Fly/FlyNVVMDialect.h.inc"
#include "Fly/FlyROCDLDialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "Fly/FlyAttrs.h.inc"
#define GET_ATTRDEF_CLASSES
#include "Fly/FlyROCDLAttrs.h.inc"
#define GET_TYPEDEF_CLASSES
#include "Fly/FlyTypes.h.inc"
#define GET_TYPEDEF_CLASSES
#include "Fly/FlyROCDLTypes.h.inc"
#define GET_TYPEDEF_CLASSES
#include "Fly/FlyNVVMTypes.h.inc"
#define GET_TYPEDEF_CLASSES
#include "Fly/FlyGenericTypes.h.inc"

#endif
