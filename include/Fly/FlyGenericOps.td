// The ops that kernels are written in. docs/language.md has their expressions, and `fly-specialize`
// turns them into typed IR.

#ifndef FLY_GENERIC_OPS_TD
#define FLY_GENERIC_OPS_TD

include "Fly/FlyBase.td"
include "mlir/IR/OpAsmInterface.td"

def Fly_AutoType : TypeDef<Fly_Dialect, "Auto"> {
  let typeName = "fly.auto";
  let summary = "the value of a generic op";
  let description = "It is never written: `fly-specialize` finds out what the value is.";
}

// `expressions` has a tree for each clause, or `unit` for one that is left out. Their `%values` are
// the operands. `names` has those of the results or the block arguments.
class Fly_GenericOp<string mnemonic, string what, string details, dag own = (ins),
                    list<Trait> traits = []>
    : Op<Fly_Dialect, mnemonic, traits # [
          DeclareOpInterfaceMethods<OpAsmOpInterface,
                                    ["getAsmResultNames", "getAsmBlockArgumentNames"]>]> {
  let summary = what;
  let description = details;
  let arguments = !con((ins Variadic<Fly_AutoType>:$values, ArrayAttr:$expressions,
                            StrArrayAttr:$names), own);
  let hasVerifier = 1;
  let hasCustomAssemblyFormat = 1;
  let extraClassDefinition = "FLY_FORWARD_STATEMENT($cppClass)";
}

class Fly_DefinitionOp<string mnemonic, string what, string details>
    : Fly_GenericOp<mnemonic, what, details, (ins StrAttr:$sym_name),
                    [IsolatedFromAbove, NoTerminator]> {
  let regions = (region SizedRegion<1>:$body);
}

def Fly_ImportOp : Fly_GenericOp<"import", "Adds the symbols of another file, once", [{
  `fly.import "common/wave.mlir"`. The file is sought beside this one, and then in the library.
}]>;
def Fly_ParamOp : Fly_GenericOp<"param", "A static constant", [{
  `fly.param @BM = E`. `-D BM=E` replaces it.
}], (ins StrAttr:$sym_name)>;
def Fly_FuncOp : Fly_DefinitionOp<"func", "A function that is inlined at each call", [{
  `fly.func @f(%a, %b) {...}`. Without a `fly.return` its result is `()`.
}]>;
def Fly_ReturnOp : Fly_GenericOp<"return", "The result of a function", [{
  `fly.return E`. It comes last in a `fly.func`.
}]>;
def Fly_KernelOp : Fly_DefinitionOp<"kernel", "A kernel, specialized for each launch", [{
  `fly.kernel @k(%a, %b) {...}`. The run-time parts of its arguments are passed.
}]>;
def Fly_EntryOp : Fly_DefinitionOp<"entry", "A host function, whose arguments are checked", [{
  `fly.entry @e(%a: E, %b: E align E) {...}`. It may compute and launch kernels.
}]>;
def Fly_LaunchOp : Fly_GenericOp<"launch", "Launches a kernel", [{
  `fly.launch @k(E, ...) grid E block E`, then optionally `cluster E` and `waves_per_eu E`. Only the
  grid may be a run-time value.
}]>;
def Fly_LetOp : Fly_GenericOp<"let", "Names a value, or the parts of a tuple", [{
  `%x = fly.let E` or `%x, %y = fly.let E`. A tensor is a view: nothing is copied.
}]> {
  let results = (outs Variadic<Fly_AutoType>:$results);
}
def Fly_VarOp : Fly_GenericOp<"var", "Fresh registers with a copy of a number or a tensor", [{
  `%x = fly.var E`. Naming a number variable reads it.
}]> {
  let results = (outs Fly_AutoType:$result);
}
def Fly_SetOp : Fly_GenericOp<"set", "Stores to a variable, an element or a tensor", [{
  `fly.set E = E`. The right side is read in full before anything is written.
}]>;
def Fly_DoOp : Fly_GenericOp<"do", "Evaluates an expression for its effect", "`fly.do E`">;
def Fly_ForOp : Fly_GenericOp<"for", "A loop", [{
  `fly.for %i = E to E {...}`, with optionally `step E` and `unroll` before the body. The end is
  excluded. In an unrolled loop `%i` is static.
}], (ins UnitAttr:$unroll), [NoTerminator]> {
  let regions = (region SizedRegion<1>:$body);
}
def Fly_IfOp : Fly_GenericOp<"if", "A branch", [{
  `fly.if E {...}`, with optionally `else {...}`. Given a static condition, the branch that is not
  taken is never looked at.
}], (ins), [NoTerminator]> {
  let regions = (region SizedRegion<1>:$thenBody, MaxSizedRegion<1>:$elseBody);
}
def Fly_AssertOp : Fly_GenericOp<"assert", "Checks a condition", [{
  `fly.assert E, "why"`. A static one is checked at once. A run-time one is for the host, where it
  makes the call fail.
}]>;

#endif
