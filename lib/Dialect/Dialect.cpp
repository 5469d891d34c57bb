// Registers the dialects, and forwards the hooks of their types and attributes to C.

#include "Fly/Dialect.hpp"

#include "Dialect/ExplicitModule.h"
#include "Dialect/Hooks.h"
#include "Dialect/TypeSyntax.hpp"

#include "mlir/CAPI/Registration.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::fly;
using fly_nvvm::FlyNVVMDialect;
using fly_rocdl::FlyROCDLDialect;

namespace mlir::fly::detail {
struct TextStorage : TypeStorage {
  using KeyTy = StringRef;
  StringRef text;
  const FlyValue *value = nullptr;

  bool operator==(KeyTy key) const { return key == text; }

  static TextStorage *construct(TypeStorageAllocator &allocator, KeyTy key) {
    auto allocate = [](void *source, size_t bytes) {
      return static_cast<TypeStorageAllocator *>(source)->allocate(bytes, 16);
    };
    auto *storage = new (allocator.allocate<TextStorage>()) TextStorage;
    storage->text = allocator.copyInto(key);
    storage->value = flyHookReadType(wrap(storage->text), allocate, &allocator);
    return storage;
  }
};
} // namespace mlir::fly::detail

#include "Fly/FlyDialect.cpp.inc"
#include "Fly/FlyEnums.cpp.inc"
#include "Fly/FlyNVVMDialect.cpp.inc"
#include "Fly/FlyROCDLDialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "Fly/FlyTypes.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "Fly/FlyROCDLTypes.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "Fly/FlyNVVMTypes.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "Fly/FlyAttrs.cpp.inc"

template <typename... Types> static Type getByName(MLIRContext *context, StringRef text) {
  StringRef name = text.drop_front().take_until([](char c) { return c == '<'; });
  Type type;
  (void)((Types::name == name && (type = Types::get(context, text))) || ...);
  return type;
}

static const fly::detail::TextStorage *storageOf(Type type) {
  return static_cast<const fly::detail::TextStorage *>(type.getImpl());
}

StringRef fly::textOf(Type type) { return storageOf(type)->text; }

void FlyDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "Fly/FlyTypes.cpp.inc"
      >();
  addAttributes<
#define GET_ATTRDEF_LIST
#include "Fly/FlyAttrs.cpp.inc"
      >();
  addOps();
  addGenericOps();
  flyAttachExplicitModuleHandler(wrap(getContext()));
  flyHookLoadDependencies(wrap(getContext()));
}

void FlyROCDLDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "Fly/FlyROCDLTypes.cpp.inc"
      >();
  addAttributes<fly_rocdl::BufferDescAttr>();
  addOps();
}
MLIR_DEFINE_EXPLICIT_TYPE_ID(fly_rocdl::BufferDescAttr)

void FlyNVVMDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "Fly/FlyNVVMTypes.cpp.inc"
      >();
  addOps();
}

Type FlyDialect::parseType(DialectAsmParser &parser) const {
  if (parser.getFullSymbolSpec() == "auto")
    return AutoType::get(getContext());
  return parseTypeText(parser, getNamespace(), parser.getFullSymbolSpec());
}

Type FlyROCDLDialect::parseType(DialectAsmParser &parser) const {
  return parseTypeText(parser, getNamespace(), parser.getFullSymbolSpec());
}

Type FlyNVVMDialect::parseType(DialectAsmParser &parser) const {
  return parseTypeText(parser, getNamespace(), parser.getFullSymbolSpec());
}

void FlyDialect::printType(Type type, DialectAsmPrinter &printer) const {
  printer << (isa<AutoType>(type) ? "auto" : textOf(type).split('.').second);
}

void FlyROCDLDialect::printType(Type type, DialectAsmPrinter &printer) const {
  printer << textOf(type).split('.').second;
}

void FlyNVVMDialect::printType(Type type, DialectAsmPrinter &printer) const {
  printer << textOf(type).split('.').second;
}

Attribute FlyDialect::parseAttribute(DialectAsmParser &parser, Type type) const {
  StringRef mnemonic;
  Attribute attribute;
  if (generatedAttributeParser(parser, &mnemonic, type, attribute).has_value())
    return attribute;
  return unwrap(flyHookParseAttribute(wrap(getContext()), wrap(parser.getFullSymbolSpec()),
                                      reportAtText, static_cast<AsmParser *>(&parser)));
}

void FlyDialect::printAttribute(Attribute attribute, DialectAsmPrinter &printer) const {
  if (failed(generatedAttributePrinter(attribute, printer)))
    printer << cast<BodyAttr>(attribute).getText();
}

Attribute FlyROCDLDialect::parseAttribute(DialectAsmParser &parser, Type) const {
  if (parser.parseKeyword(fly_rocdl::BufferDescAttr::getMnemonic()))
    return {};
  return fly_rocdl::BufferDescAttr::get(getContext());
}

void FlyROCDLDialect::printAttribute(Attribute, DialectAsmPrinter &printer) const {
  printer << fly_rocdl::BufferDescAttr::getMnemonic();
}

// MLIR asks for this hook only when it does not know the op.
static ParseResult refuseOp(OpAsmParser &parser, OperationState &state) {
  flyHookRefuseOp(wrap(parser.getEncodedSourceLoc(parser.getNameLoc())),
                  wrap(state.name.getStringRef()));
  return failure();
}

std::optional<Dialect::ParseOpHook> FlyDialect::getParseOperationHook(StringRef) const {
  return ParseOpHook(refuseOp);
}

std::optional<Dialect::ParseOpHook> FlyROCDLDialect::getParseOperationHook(StringRef) const {
  return ParseOpHook(refuseOp);
}

std::optional<Dialect::ParseOpHook> FlyNVVMDialect::getParseOperationHook(StringRef) const {
  return ParseOpHook(refuseOp);
}

MlirType flyShimTypeGet(MlirContext context, MlirStringRef text) {
  FlyDialectName dialect = unwrap(text).starts_with("!fly_rocdl")  ? FLY_ROCDL_DIALECT
                           : unwrap(text).starts_with("!fly_nvvm") ? FLY_NVVM_DIALECT
                                                                   : FLY_CORE_DIALECT;
  mlirDialectHandleLoadDialect(flyShimDialectHandle(dialect), context);
  return wrap(getByName<
#define GET_TYPEDEF_LIST
#include "Fly/FlyTypes.cpp.inc"
              ,
#define GET_TYPEDEF_LIST
#include "Fly/FlyROCDLTypes.cpp.inc"
              ,
#define GET_TYPEDEF_LIST
#include "Fly/FlyNVVMTypes.cpp.inc"
              >(unwrap(context), unwrap(text)));
}

MlirAttribute flyShimBodyAttributeGet(MlirContext context, MlirStringRef text) {
  return wrap(BodyAttr::get(unwrap(context), unwrap(text)));
}

const FlyValue *flyShimTypeValue(MlirType type) {
  bool ours = isa<FlyDialect, FlyROCDLDialect, FlyNVVMDialect>(unwrap(type).getDialect());
  return ours && !isa<AutoType>(unwrap(type)) ? storageOf(unwrap(type))->value : nullptr;
}

int64_t flyShimVectorLength(MlirType type, MlirType *element) {
  auto vector = dyn_cast<VectorType>(unwrap(type));
  if (!vector || vector.getShape().size() != 1 || vector.getScalableDims()[0])
    return 0;
  *element = wrap(vector.getElementType());
  return vector.getShape()[0];
}

int64_t flyShimEnumValue(MlirAttribute attribute) {
  return TypeSwitch<Attribute, int64_t>(unwrap(attribute))
      .Case<AddressSpaceAttr, MmaOperandAttr, AtomicOpAttr, GemmTraversalOrderAttr,
            CachePolicyAttr>([](auto known) { return static_cast<int64_t>(known.getValue()); })
      .Default([](Attribute) { return -1; });
}

template <typename Dialect> static MlirDialectHandle handleOf() {
  static const MlirDialectRegistrationHooks hooks = {
      [](MlirDialectRegistry registry) { unwrap(registry)->insert<Dialect>(); },
      [](MlirContext context) { return wrap(unwrap(context)->getOrLoadDialect<Dialect>()); },
      [] { return wrap(Dialect::getDialectNamespace()); }};
  return {&hooks};
}

MlirDialectHandle flyShimDialectHandle(FlyDialectName dialect) {
  return dialect == FLY_ROCDL_DIALECT  ? handleOf<FlyROCDLDialect>()
         : dialect == FLY_NVVM_DIALECT ? handleOf<FlyNVVMDialect>()
                                       : handleOf<FlyDialect>();
}

void flyShimEmitWarning(MlirLocation location, const char *message) {
  emitWarning(unwrap(location), message);
}

void flyShimEmitRemark(MlirLocation location, const char *message) {
  emitRemark(unwrap(location), message);
}
