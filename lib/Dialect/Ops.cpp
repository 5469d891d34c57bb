// Registers the ops, and forwards their hooks to C.

#include "Fly/Ops.hpp"

#include "Dialect/TypeSyntax.hpp"

#include "mlir/IR/Builders.h"

using namespace mlir;

namespace mlir::fly {

static LogicalResult verifyByRule(Operation *op) { return success(flyHookVerify(wrap(op))); }

static LogicalResult infer(MLIRContext *context, std::optional<Location> location, StringRef name,
                           ValueRange operands, Attribute attributes,
                           SmallVectorImpl<Type> &types) {
  SmallVector<MlirType> operandTypes;
  for (Type type : operands.getTypes())
    operandTypes.push_back(wrap(type));
  auto add = [](MlirType type, void *types) {
    static_cast<SmallVectorImpl<Type> *>(types)->push_back(unwrap(type));
  };
  return success(flyHookInfer(wrap(context), location ? wrap(*location) : MlirLocation{},
                              wrap(name), static_cast<intptr_t>(operandTypes.size()),
                              operandTypes.data(), wrap(attributes), add, &types));
}

template <typename OpType>
static LogicalResult inferByRule(MLIRContext *context, std::optional<Location> location,
                                 ValueRange operands, Attribute attributes,
                                 OpaqueProperties properties, SmallVectorImpl<Type> &types) {
  if constexpr (OpType::hasProperties())
    if (auto *typed = properties.as<typename OpType::Properties *>())
      if (Attribute inherent = OpType::getPropertiesAsAttr(context, *typed))
        attributes = inherent;
  return infer(context, location, OpType::getOperationName(), operands, attributes, types);
}

static ParseResult parseCallForm(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  FunctionType type;
  SMLoc start = parser.getNameLoc();
  auto emitError = [&] { return parser.emitError(start) << "'" << state.name << "' op "; };
  if (parser.parseOperandList(operands, AsmParser::Delimiter::Paren) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      failed(state.name.verifyInherentAttrs(state.attributes, emitError)) ||
      parser.parseColonType(type))
    return failure();
  state.addTypes(type.getResults());
  return parser.resolveOperands(operands, type.getInputs(), start, state.operands);
}

static void printCallForm(OpAsmPrinter &printer, Operation *op) {
  printer << '(' << op->getOperands() << ')';
  printer.printOptionalAttrDict(op->getAttrDictionary().getValue());
  printer << " : ";
  printer.printFunctionalType(op);
}

static ParseResult parseBareMemRef(OpAsmParser &parser, Type &type) {
  const char *start = parser.getCurrentLocation().getPointer(), *end = start;
  if (*start != '<')
    return parser.parseType(type);
  for (int depth = 0; *end && (depth || end == start); ++end)
    depth += (*end == '<') - (*end == '>' && end[-1] != '-');
  type = parseTypeText(parser, MemRefType::name, StringRef(start, end - start));
  return success(type && skipTo(parser, end));
}

static void printBareMemRef(OpAsmPrinter &printer, Operation *, Type type) {
  printer << textOf(type).drop_front(MemRefType::name.size() + 1);
}

} // namespace mlir::fly

#define GET_OP_CLASSES
#include "Fly/FlyOps.cpp.inc"
#define GET_OP_CLASSES
#include "Fly/FlyROCDLOps.cpp.inc"

void fly::FlyDialect::addOps() {
  addOperations<
#define GET_OP_LIST
#include "Fly/FlyOps.cpp.inc"
      >();
}

void fly_rocdl::FlyROCDLDialect::addOps() { addOperations<GetBufferRsrcOp>(); }
