// The types and attributes of `fly`.

#ifndef FLY_TYPES_TD
#define FLY_TYPES_TD

include "Fly/FlyBase.td"

class Fly_Type<string className, string name, string what, string details>
    : Fly_TypeBase<Fly_Dialect, className, name, what, details>;

def Fly_IntTupleType : Fly_Type<"IntTuple", "int_tuple", "A tree of integers", [{
  `!fly.int_tuple<(4,?{i64 div=8},*)>`. A leaf is a constant, a run-time integer `?` with a width
  and a divisor, the marker `*`, or a basis element. The value holds the run-time leaves.
}]>;
def Fly_BasisType : Fly_Type<"Basis", "basis", "One basis element", [{
  `!fly.basis<2E1E0>` is 2 at position [1][0] of a coordinate.
}]>;
def Fly_LayoutType : Fly_Type<"Layout", "layout", "A shape and a stride", [{
  `!fly.layout<(4,8):(1,4)>` maps a coordinate to the sum of its leaves times their strides.
}]>;
def Fly_ComposedLayoutType : Fly_Type<"ComposedLayout", "composed_layout",
    "A function applied after a layout", [{
  `!fly.composed_layout<inner o offset o outer>` maps `c` to `inner(offset + outer(c))`.
}]>;
def Fly_TileType : Fly_Type<"Tile", "tile", "A tiler for each mode", [{
  `!fly.tile<[4|8:2|*]>`. An integer `n` means `n:1`, and `*` leaves the mode alone.
}]>;
def Fly_SwizzleType : Fly_Type<"Swizzle", "swizzle", "An xor of some bits of an offset", [{
  `!fly.swizzle<S<m,b,s>>` xors the `m` bits from bit `b + s` on into the `m` bits from bit `b` on.
}]>;
def Fly_CoordSwizzleType : Fly_Type<"CoordSwizzle", "coord_swizzle",
    "An xor of a coordinate's row into its column", [{
  `!fly.coord_swizzle<CS<m,r,[0],c,[1]>>` xors `m` bits of the leaf at the first path, from bit `r`
  on, into the leaf at the second path, from bit `c` on.
}]>;
def Fly_PointerType : Fly_Type<"Pointer", "ptr", "A typed pointer", [{
  `!fly.ptr<f16, shared, align<16>, S<3,4,3>>`. The alignment is in bytes. The swizzle acts on the
  byte address at each access. Both are optional.
}]>;
def Fly_MemRefType : Fly_Type<"MemRef", "memref", "A pointer with a layout", [{
  `!fly.memref<f16, global, (?,64):(64,1), align<16>>`. Strides count elements.
}]>;
def Fly_CoordTensorType : Fly_Type<"CoordTensor", "coord_tensor", "A tensor of coordinates", [{
  Element `c` of `!fly.coord_tensor<base, layout>` is `base + layout(c)`. It has no memory.
}]>;
def Fly_CopyAtomType : Fly_Type<"CopyAtom", "copy_atom", "A copy instruction", [{
  `!fly.copy_atom<OPERATION, 16>` is a copy operation, seen as moving values of 16 bits.
}]>;
def Fly_MmaAtomType : Fly_Type<"MmaAtom", "mma_atom", "A matrix instruction", [{
  `!fly.mma_atom<OPERATION>` computes `d = a * b + c`.
}]>;
def Fly_TiledCopyType : Fly_Type<"TiledCopy", "tiled_copy", "A copy atom spread over threads", [{
  `!fly.tiled_copy<ATOM, LAYOUT, TILE>`. The layout maps (thread, value) to an index in the tile.
}]>;
def Fly_TiledMmaType : Fly_Type<"TiledMma", "tiled_mma", "An MMA atom spread over waves", [{
  `!fly.tiled_mma<ATOM, LAYOUT, TILE>`. The layout arranges atoms along M, N and K. The optional
  tile permutes those dimensions.
}]>;
def Fly_UniversalCopyType : Fly_Type<"UniversalCopy", "universal_copy", "A plain move", [{
  `!fly.universal_copy<128>` moves that many bits.
}]>;
def Fly_UniversalAtomicType : Fly_Type<"UniversalAtomic", "universal_atomic", "An atomic update", [{
  `!fly.universal_atomic<add, f32, "agent">` is relaxed. The scope is optional.
}]>;
def Fly_UniversalFmaType : Fly_Type<"UniversalFma", "universal_fma", "A scalar multiply-add", [{
  `!fly.universal_fma<1x1x1, (f32, f32) -> f32>`, for any one integer or float type.
}]>;

class Fly_Enum<string className, string what, list<string> names>
    : I32Enum<className, what,
              !foreach(i, !range(names), I32EnumCase<!toupper(names[i]), i, names[i]>)> {
  let cppNamespace = "::mlir::fly";
}

def Fly_AddressSpace : Fly_Enum<"AddressSpace", "where a pointer points",
                                ["generic", "global", "shared", "register"]>;
def Fly_MmaOperand : Fly_Enum<"MmaOperand", "an operand of d = a * b + c", ["a", "b", "c", "d"]>;
def Fly_AtomicOp : Fly_Enum<"AtomicOp", "an atomic update",
                            ["add", "max", "min", "and", "or", "inc", "dec"]>;
defvar Fly_LoopOrders = ["kmn", "knm", "mkn", "mnk", "nkm", "nmk"];
def Fly_GemmTraversalOrder : Fly_Enum<"GemmTraversalOrder", "the loops of a gemm, fastest first",
    Fly_LoopOrders # !foreach(order, Fly_LoopOrders, order # "_serpentine")>;
def Fly_CachePolicy : Fly_Enum<"CachePolicy", "a cache policy", ["cache_global", "cache_always"]>;

def Fly_AddressSpaceAttr : EnumAttr<Fly_Dialect, Fly_AddressSpace, "address_space">;
def Fly_MmaOperandAttr : EnumAttr<Fly_Dialect, Fly_MmaOperand, "mma_operand">;
def Fly_AtomicOpAttr : EnumAttr<Fly_Dialect, Fly_AtomicOp, "atomic_op">;
def Fly_GemmTraversalOrderAttr : EnumAttr<Fly_Dialect, Fly_GemmTraversalOrder,
                                          "gemm_traversal_order">;
def Fly_CachePolicyAttr : EnumAttr<Fly_Dialect, Fly_CachePolicy, "cache_policy">;

def Fly_OffloadingHandler : NativeAttrTrait<"OffloadingTranslationAttrTrait"> {
  let cppNamespace = "::mlir::gpu";
}

def Fly_ExplicitModuleAttr : AttrDef<Fly_Dialect, "ExplicitModule", [Fly_OffloadingHandler]> {
  let mnemonic = "explicit_module";
  let summary = "An offloading handler whose module the host loads itself";
  let description = [{ Stands after the name of a `gpu.module`. }];
}

def Fly_BodyAttr : AttrDef<Fly_Dialect, "Body"> {
  let attrName = "fly.body";
  let summary = "The body of a type, standing alone";
  let description = [{
    `#fly<MNEMONIC BODY>`, as in `#fly<layout (4,8):(1,4)>`. The mnemonics are `int`, `basis`,
    `int_tuple`, `layout`, `composed_layout`, `tile`, `swizzle`, `coord_swizzle` and `align`.
  }];
  let parameters = (ins StringRefParameter<"the mnemonic and the body, as they print">:$text);
}

#endif
