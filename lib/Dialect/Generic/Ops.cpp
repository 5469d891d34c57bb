// Registers the generic ops, and forwards their hooks to C.

#include "Dialect/Generic/Hooks.h"
#include "Dialect/TypeSyntax.hpp"
#include "Fly/Dialect.hpp"

#include "mlir/CAPI/Utils.h"
#include "mlir/IR/Builders.h"

#define GET_OP_CLASSES
#include "Fly/FlyGenericOps.h.inc"

using namespace mlir;

struct FlyOpParser {
  OpAsmParser &parser;
  OperationState &state;
  Type type;
  SmallVector<OpAsmParser::Argument> arguments;
  // The last place that MLIR was asked about.
  const char *known;
  FileLineColLoc knownLocation;
};

struct FlyOpPrinter {
  OpAsmPrinter &printer;
};

static ParseResult parseStatement(OpAsmParser &parser, OperationState &state) {
  FlyOpParser shim{parser, state, fly::AutoType::get(parser.getContext()), {}};
  SmallVector<MlirStringRef> names;
  for (unsigned i = 0; i < parser.getNumResults(); ++i) {
    names.push_back(wrap(parser.getResultName(i).first));
    state.addTypes(shim.type);
  }
  return success(flyHookParseStatement(&shim, wrap(parser.getContext()),
                                       wrap(state.name.getStringRef()),
                                       static_cast<intptr_t>(names.size()), names.data()));
}

// The op may not have been verified.
static void nameValues(ValueRange values, ArrayAttr names, OpAsmSetValueNameFn setName) {
  for (auto [value, attribute] :
       llvm::zip(values, names ? names.getValue() : ArrayRef<Attribute>()))
    if (auto name = dyn_cast<StringAttr>(attribute))
      if (!name.empty() && !llvm::isDigit(name.data()[0]))
        setName(value, name);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a class.
#define FLY_FORWARD_STATEMENT(Op)                                                                  \
  LogicalResult Op::verify() { return success(flyHookVerifyStatement(wrap(getOperation()))); }     \
  ParseResult Op::parse(OpAsmParser &parser, OperationState &state) {                              \
    return parseStatement(parser, state);                                                          \
  }                                                                                                \
  void Op::print(OpAsmPrinter &printer) {                                                          \
    FlyOpPrinter shim{printer};                                                                    \
    flyHookPrintStatement(&shim, wrap(getOperation()));                                            \
  }                                                                                                \
  void Op::getAsmResultNames(OpAsmSetValueNameFn setName) {                                        \
    nameValues(getOperation()->getResults(), getNamesAttr(), setName);                             \
  }                                                                                                \
  void Op::getAsmBlockArgumentNames(Region &body, OpAsmSetValueNameFn setName) {                   \
    nameValues(body.getArguments(), getNamesAttr(), setName);                                      \
  }
// NOLINTEND(bugprone-macro-parentheses)

#define GET_OP_CLASSES
#include "Fly/FlyGenericOps.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "Fly/FlyGenericTypes.cpp.inc"

void fly::FlyDialect::addGenericOps() {
  addTypes<AutoType>();
  addOperations<
#define GET_OP_LIST
#include "Fly/FlyGenericOps.cpp.inc"
      >();
}

const char *flyShimNextToken(FlyOpParser *p) { return p->parser.getCurrentLocation().getPointer(); }

MlirLocation flyShimLocationAt(FlyOpParser *p, const char *place) {
  // Asking takes a search for the line and for the file's name.
  if (FileLineColLoc at = p->knownLocation;
      at && place >= p->known && !memchr(p->known, '\n', place - p->known))
    return wrap(Location(
        FileLineColLoc::get(at.getFilename(), at.getLine(), at.getColumn() + (place - p->known))));
  Location location = p->parser.getEncodedSourceLoc(SMLoc::getFromPointer(place));
  p->known = place;
  p->knownLocation = dyn_cast<FileLineColLoc>(location);
  return wrap(location);
}

void flyShimParseError(FlyOpParser *p, const char *place, const char *message) {
  emitError(unwrap(flyShimLocationAt(p, place)), message);
}

bool flyShimSkipTo(FlyOpParser *p, const char *place) {
  return fly::skipTo(p->parser, place, &p->parser);
}

bool flyShimParseValue(FlyOpParser *p, bool isArgument) {
  OpAsmParser::Argument value;
  value.type = p->type;
  if (p->parser.parseOperand(value.ssaName, !isArgument))
    return false;
  if (!isArgument)
    return succeeded(p->parser.resolveOperand(value.ssaName, p->type, p->state.operands));
  p->arguments.push_back(value);
  return true;
}

bool flyShimParseBody(FlyOpParser *p, bool isPresent) {
  Region *body = p->state.addRegion();
  if (isPresent && p->parser.parseRegion(*body, p->arguments))
    return false;
  if (isPresent && body->empty())
    body->emplaceBlock();
  return true;
}

void flyShimAddAttribute(FlyOpParser *p, const char *name, MlirAttribute value) {
  p->state.addAttribute(name, unwrap(value));
}

void flyShimPrintText(FlyOpPrinter *p, const char *text) { p->printer << text; }

void flyShimPrintBody(FlyOpPrinter *p, MlirRegion body) {
  p->printer.printRegion(*unwrap(body), /*printEntryBlockArgs=*/false);
}

void flyShimValueName(FlyOpPrinter *p, MlirValue value, MlirStringCallback callback,
                      void *userData) {
  detail::CallbackOstream stream(callback, userData);
  p->printer.printOperand(unwrap(value), stream);
}

bool flyShimIsAutoType(MlirType type) { return isa<fly::AutoType>(unwrap(type)); }
