// Hands the raw text of a type to the C parser, after MLIR has resolved any aliases in it.

#ifndef FLY_DIALECT_TYPESYNTAX_HPP
#define FLY_DIALECT_TYPESYNTAX_HPP

#include "Dialect/Hooks.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/OpImplementation.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::fly {

// The canonical text of one of Fly's types.
StringRef textOf(Type type);

inline void reportAtText(const char *at, const char *message, void *parser) {
  static_cast<AsmParser *>(parser)->emitError(SMLoc::getFromPointer(at), message);
}

// Consumes the tokens before `target`. Values among them need the parser of an op.
inline bool skipTo(AsmParser &p, const char *target, OpAsmParser *opParser = nullptr) {
  StringRef word;
  std::string string;
  APInt integer;
  double real;
  for (const char *at; (at = p.getCurrentLocation().getPointer()) < target;) {
    Attribute attribute;
    StringAttr symbol;
    OpAsmParser::UnresolvedOperand value;
    bool moved =
        *at == '#'   ? succeeded(p.parseAttribute(attribute))
        : *at == '@' ? succeeded(p.parseOptionalSymbolName(symbol))
        : *at == '%' ? opParser && succeeded(opParser->parseOperand(value))
        : llvm::isDigit(*at) && at[strspn(at, "0123456789")] == '.'
            ? succeeded(p.parseFloat(real))
            : succeeded(p.parseOptionalLess()) || succeeded(p.parseOptionalGreater()) ||
                  succeeded(p.parseOptionalLParen()) || succeeded(p.parseOptionalRParen()) ||
                  succeeded(p.parseOptionalLSquare()) || succeeded(p.parseOptionalRSquare()) ||
                  succeeded(p.parseOptionalLBrace()) || succeeded(p.parseOptionalRBrace()) ||
                  succeeded(p.parseOptionalComma()) || succeeded(p.parseOptionalColon()) ||
                  succeeded(p.parseOptionalEqual()) || succeeded(p.parseOptionalArrow()) ||
                  succeeded(p.parseOptionalQuestion()) || succeeded(p.parseOptionalStar()) ||
                  succeeded(p.parseOptionalVerticalBar()) || succeeded(p.parseOptionalMinus()) ||
                  succeeded(p.parseOptionalPlus()) || succeeded(p.parseOptionalSlash()) ||
                  succeeded(p.parseOptionalKeyword(&word)) ||
                  succeeded(p.parseOptionalString(&string)) ||
                  p.parseOptionalInteger(integer).has_value();
    if (!moved || p.getCurrentLocation().getPointer() == at)
      return succeeded(p.emitError(SMLoc::getFromPointer(at), "unexpected token in a Fly type"));
  }
  return true;
}

// Whether the text names a type or an attribute that the C parser cannot read by itself.
inline bool hasAliases(StringRef text) {
  for (size_t i = 0; (i = text.find_first_of("!#", i)) != StringRef::npos; ++i)
    if (!text.substr(i).starts_with("!fly.") && !text.substr(i).starts_with("!fly_rocdl.") &&
        !text.substr(i).starts_with("!fly_nvvm.") && !text.substr(i).starts_with("#fly_rocdl."))
      return true;
  return false;
}

// Has MLIR read each type and attribute in `text`, which the parser has not passed yet.
inline bool expandAliases(AsmParser &parser, StringRef text, std::string &expanded) {
  llvm::raw_string_ostream out(expanded);
  for (size_t i; (i = text.find_first_of("!#")) != StringRef::npos;) {
    Type type;
    Attribute attribute;
    if (!skipTo(parser, text.data() + i) ||
        (text[i] == '!' ? parser.parseType(type) : parser.parseAttribute(attribute)))
      return false;
    out << text.take_front(i);
    if (type)
      out << type;
    else
      out << attribute;
    text = text.substr(parser.getCurrentLocation().getPointer() - text.data());
  }
  out << text;
  return true;
}

// `text` is the type's body, with before it whatever `prefix` lacks of the name.
inline Type parseTypeText(AsmParser &parser, const Twine &prefix, StringRef text) {
  StringRef body = text.substr(text.find('<'));
  std::string name =
      (prefix + (body.size() == text.size() ? "" : ".") + text.drop_back(body.size()).trim()).str();
  MlirContext context = wrap(parser.getContext());
  if (!hasAliases(body))
    return unwrap(flyHookParseType(context, wrap(name), wrap(body), reportAtText, &parser));
  std::string expanded;
  if (!expandAliases(parser, body, expanded))
    return {};
  auto reportAtName = [](const char *, const char *message, void *parser) {
    static_cast<AsmParser *>(parser)->emitError(static_cast<AsmParser *>(parser)->getNameLoc(),
                                                message);
  };
  return unwrap(flyHookParseType(context, wrap(name), wrap(expanded), reportAtName, &parser));
}

} // namespace mlir::fly

#endif
