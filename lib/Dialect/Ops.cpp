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

// `(%atom, %d, [%a, %scales], %b, %c)`. Types are written in that order, but the op holds its
// scales after `c`.
enum { MMA_A = 2, MMA_B, MMA_OPERANDS = 5 };
static const char *scaleFlag(unsigned operand) { return operand == MMA_A ? "scaledA" : "scaledB"; }

static ParseResult parseMmaForm(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  SmallVector<unsigned> places;
  unsigned plain = 0, extra = MMA_OPERANDS;
  auto parseInto = [&](unsigned &place) {
    places.push_back(place++);
    return parser.parseOperand(operands.emplace_back());
  };
  auto parseGroup = [&]() -> ParseResult {
    if (plain == MMA_OPERANDS)
      return parser.emitError(parser.getCurrentLocation(), "takes an atom, d, a, b and c");
    if ((plain != MMA_A && plain != MMA_B) || parser.parseOptionalLSquare())
      return parseInto(plain);
    state.addAttribute(scaleFlag(plain), parser.getBuilder().getUnitAttr());
    return failure(parseInto(plain) || parser.parseComma() || parseInto(extra) ||
                   parser.parseRSquare());
  };
  FunctionType type;
  SmallVector<Value> written;
  SMLoc start = parser.getNameLoc();
  auto emitError = [&] { return parser.emitError(start) << "'" << state.name << "' op "; };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, parseGroup))
    return failure();
  if (plain != MMA_OPERANDS)
    return parser.emitError(start, "takes an atom, d, a, b and c");
  if ((succeeded(parser.parseOptionalKeyword("traversalLayout")) &&
       (parser.parseEqual() || parseInto(extra))) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      failed(state.name.verifyInherentAttrs(state.attributes, emitError)) ||
      parser.parseColonType(type) ||
      parser.resolveOperands(operands, type.getInputs(), start, written))
    return failure();
  state.addTypes(type.getResults());
  state.operands.resize(written.size());
  for (auto [place, value] : llvm::zip(places, written))
    state.operands[place] = value;
  return success();
}

static void printMmaForm(OpAsmPrinter &printer, Operation *op) {
  SmallVector<Type> types;
  auto print = [&](const char *before, unsigned place, const char *after = "") {
    printer << before << op->getOperand(place) << after;
    types.push_back(op->getOperand(place).getType());
  };
  unsigned extra = MMA_OPERANDS;
  for (unsigned i = 0; i < MMA_OPERANDS; ++i) {
    bool scaled = (i == MMA_A || i == MMA_B) && op->hasAttr(scaleFlag(i));
    print(scaled ? ", [" : i ? ", " : "(", i, i + 1 == MMA_OPERANDS ? ")" : "");
    if (scaled)
      print(", ", extra++, "]");
  }
  if (extra < op->getNumOperands())
    print(" traversalLayout = ", extra);
  printer.printOptionalAttrDict(op->getAttrDictionary().getValue(),
                                {scaleFlag(MMA_A), scaleFlag(MMA_B)});
  printer << " : ";
  printer.printFunctionalType(types, op->getResultTypes());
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
#define GET_OP_CLASSES
#include "Fly/FlyNVVMOps.cpp.inc"

void fly::FlyDialect::addOps() {
  addOperations<
#define GET_OP_LIST
#include "Fly/FlyOps.cpp.inc"
      >();
}

void fly_rocdl::FlyROCDLDialect::addOps() {
  addOperations<
#define GET_OP_LIST
#include "Fly/FlyROCDLOps.cpp.inc"
      >();
}

void fly_nvvm::FlyNVVMDialect::addOps() { addOperations<MakeTmaAtomOp>(); }
