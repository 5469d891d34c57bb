// The dialects, and the classes that their types, attributes and ops are declared with. These
// classes forward every hook to the C code in lib/Dialect.

#ifndef FLY_BASE_TD
#define FLY_BASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Fly_DialectBase<string dialectName> : Dialect {
  let name = dialectName;
  let cppNamespace = "::mlir::" # dialectName;
  let useDefaultTypePrinterParser = 0;
  let useDefaultAttributePrinterParser = 0;
  let extraClassDeclaration = [{
    ::mlir::Type parseType(::mlir::DialectAsmParser &parser) const override;
    void printType(::mlir::Type type, ::mlir::DialectAsmPrinter &printer) const override;
    std::optional<ParseOpHook> getParseOperationHook(::llvm::StringRef name) const override;
    void addOps();
  }] # !if(!eq(dialectName, "fly_nvvm"), "", [{
    ::mlir::Attribute parseAttribute(::mlir::DialectAsmParser &parser,
                                     ::mlir::Type type) const override;
    void printAttribute(::mlir::Attribute attribute,
                        ::mlir::DialectAsmPrinter &printer) const override;
  }]) # !if(!eq(dialectName, "fly"), "void addGenericOps();", "");
}

def Fly_Dialect : Fly_DialectBase<"fly"> {
  let summary = "Layouts, tensors and atoms for GPU kernels";
  let description = [{
    A layout maps coordinates to offsets. Its type holds all of it that is known at compile time,
    and its value holds the rest. Tensors pair a layout with a pointer, and atoms are the copy and
    matrix instructions that tensors are partitioned for.
  }];
}

def FlyROCDL_Dialect : Fly_DialectBase<"fly_rocdl"> {
  let summary = "Fly's atoms and buffer pointers for AMD GPUs";
  let description = [{
    Each type names a family of AMD instructions, for use in `!fly.copy_atom` or `!fly.mma_atom`.
  }];
  let dependentDialects = ["::mlir::fly::FlyDialect"];
}

def FlyNVVM_Dialect : Fly_DialectBase<"fly_nvvm"> {
  let summary = "Fly's atoms for NVIDIA GPUs";
  let description = [{
    Each type names a family of PTX instructions, for use in `!fly.copy_atom` or `!fly.mma_atom`.
  }];
  let dependentDialects = ["::mlir::fly::FlyDialect"];
}

// A type is uniqued by its canonical text, and keeps what the C parser read from that.
class Fly_TypeBase<Dialect dialect, string className, string shortName, string what, string details>
    : TypeDef<dialect, className, [], "::mlir::Type"> {
  let typeName = dialect.name # "." # shortName;
  let summary = what;
  let description = details;
  let parameters = (ins StringRefParameter<"the whole type, as it prints">:$text);
  let genStorageClass = 0;
  let genAccessors = 0;
  let storageClass = "TextStorage";
  let storageNamespace = "::mlir::fly::detail";
}

// Types are checked by the op's rule in C, so a constraint here only documents.
class Fly_Any<string what> : Type<CPred<"true">, what>;

class Fly_OpBase<Dialect dialect, string mnemonic, string what, string details, list<Trait> traits>
    : Op<dialect, mnemonic, traits> {
  let summary = what;
  let description = details;
  let hasVerifier = 1;
  code verifyHook = [{
    ::llvm::LogicalResult $cppClass::verify() { return ::mlir::fly::verifyByRule(*this); }
  }];
  code formatHooks = [{
    ::mlir::ParseResult $cppClass::parse(::mlir::OpAsmParser &parser, ::mlir::OperationState &state) {
      return ::mlir::fly::parseCallForm(parser, state);
    }
    void $cppClass::print(::mlir::OpAsmPrinter &printer) {
      ::mlir::fly::printCallForm(printer, *this);
    }
  }];
  code inferHooks = "";
  string signature = " attr-dict `:` functional-type(operands, results)";
  string format = "";
  let assemblyFormat = !if(!empty(format), ?, format);
  let hasCustomAssemblyFormat = !empty(format);
  let extraClassDefinition = verifyHook # inferHooks # !if(!empty(format), formatHooks, "");
}

// Written types stand when refined: the verifier knows which of them are acceptable.
class Fly_InferredOpBase<Dialect dialect, string mnemonic, string what, string details,
                         list<Trait> traits>
    : Fly_OpBase<dialect, mnemonic, what, details,
                 traits # [DeclareOpInterfaceMethods<InferTypeOpInterface, ["refineReturnTypes"]>]> {
  let inferHooks = [{
    ::llvm::LogicalResult $cppClass::inferReturnTypes(
        ::mlir::MLIRContext *context, std::optional<::mlir::Location> location,
        ::mlir::ValueRange operands, ::mlir::DictionaryAttr attributes,
        ::mlir::OpaqueProperties properties, ::mlir::RegionRange,
        ::llvm::SmallVectorImpl<::mlir::Type> &types) {
      return ::mlir::fly::inferByRule<$cppClass>(context, location, operands, attributes, properties,
                                                 types);
    }
    ::llvm::LogicalResult $cppClass::refineReturnTypes(
        ::mlir::MLIRContext *context, std::optional<::mlir::Location> location,
        ::mlir::ValueRange operands, ::mlir::DictionaryAttr attributes,
        ::mlir::OpaqueProperties properties, ::mlir::RegionRange regions,
        ::llvm::SmallVectorImpl<::mlir::Type> &types) {
      if (!types.empty())
        return ::mlir::success();
      return inferReturnTypes(context, location, operands, attributes, properties, regions, types);
    }
  }];
}

#endif
