// The ops of `fly`. Unless it has a format of its own, an op is written
//
//   %result = fly.NAME(%operands) {attributes} : (types) -> types

#ifndef FLY_OPS_TD
#define FLY_OPS_TD

include "Fly/FlyTypes.td"

def Fly_Tuple : Fly_Any<"int tuple">;
def Fly_Plain : Fly_Any<"plain layout">;
def Fly_Layout : Fly_Any<"plain or composed layout">;
def Fly_Composed : Fly_Any<"composed layout">;
def Fly_Function : Fly_Any<"layout or swizzle">;
def Fly_Tiler : Fly_Any<"plain layout or tile">;
def Fly_Tile : Fly_Any<"tile">;
def Fly_Pointer : Fly_Any<"pointer">;
def Fly_Iterator : Fly_Any<"pointer or int tuple">;
def Fly_MemRef : Fly_Any<"memref">;
def Fly_Tensor : Fly_Any<"memref or coordinate tensor">;
def Fly_Shaped : Fly_Any<"layout or tensor">;
def Fly_Tree : Fly_Any<"int tuple, layout or tensor">;
def Fly_Integer : Fly_Any<"i32 or i64">;
def Fly_Number : Fly_Any<"scalar or 1-D vector">;
def Fly_Fragment : Fly_Any<"scalar, 1-D vector or memref">;
def Fly_Copy : Fly_Any<"copy atom">;
def Fly_Mma : Fly_Any<"MMA atom">;
def Fly_TiledCopy : Fly_Any<"tiled copy">;
def Fly_TiledMma : Fly_Any<"tiled MMA">;
def Fly_Value : Fly_Any<"any type">;

class Fly_Read<Constraint type> : Arg<type, "", [MemRead]>;
class Fly_Written<Constraint type> : Arg<type, "", [MemWrite]>;
class Fly_Fresh<Type type> : Res<type, "", [MemAlloc]>;

// The result type is written, or there is no result.
class Fly_Op<string mnemonic, dag operands, dag outputs, string what, string details,
             list<Trait> traits = []>
    : Fly_OpBase<Fly_Dialect, mnemonic, what, details, traits> {
  let arguments = operands;
  let results = outputs;
}

class Fly_InferredOp<string mnemonic, dag operands, dag outputs, string what, string details,
                     list<Trait> traits = []>
    : Fly_InferredOpBase<Fly_Dialect, mnemonic, what, details, traits> {
  let arguments = operands;
  let results = outputs;
}

class Fly_PureOp<string mnemonic, dag operands, Type result, string what, string details>
    : Fly_InferredOp<mnemonic, operands, (outs result:$result), what, details, [NoMemoryEffect]>;

// Constructors and extractors.

def Fly_StaticOp : Fly_Op<"static", (ins), (outs Fly_Value:$result),
    "The one value of a static type", "The type has no run-time parts.", [Pure]> {
  let format = "attr-dict `:` type($result)";
}

class Fly_MakeTupleOp<string mnemonic, string what>
    : Fly_Op<mnemonic, (ins Variadic<Fly_Integer>:$leaves), (outs Fly_Tuple:$result), what,
             "Takes one operand for each run-time leaf, depth first from the left.", [Pure]>;
def Fly_MakeIntTupleOp : Fly_MakeTupleOp<"make_int_tuple", "Builds an int tuple">;
def Fly_MakeShapeOp : Fly_MakeTupleOp<"make_shape", "Builds an int tuple that is a shape">;
def Fly_MakeStrideOp : Fly_MakeTupleOp<"make_stride", "Builds an int tuple that is a stride">;
def Fly_MakeCoordOp : Fly_MakeTupleOp<"make_coord", "Builds an int tuple that is a coordinate">;

def Fly_MakeLayoutOp : Fly_PureOp<"make_layout", (ins Fly_Tuple:$shape, Fly_Tuple:$stride),
    Fly_Plain, "Builds a layout", "The shape and the stride must have one nesting.">;
def Fly_MakeOrderedLayoutOp : Fly_PureOp<"make_ordered_layout",
    (ins Fly_Tuple:$shape, Fly_Tuple:$order), Fly_Plain, "A compact layout in a given order", [{
  The part of the shape under the smallest leaf of `order` comes first. Run-time leaves come last,
  and ties go by position.
}]>;
def Fly_MakeLayoutLikeOp : Fly_PureOp<"make_layout_like", (ins Fly_Plain:$input), Fly_Plain,
    "A compact layout in the order of another's strides", "Strides of 0 stay 0.">;
def Fly_MakeIdentityLayoutOp : Fly_PureOp<"make_identity_layout", (ins Fly_Tuple:$shape), Fly_Plain,
    "The layout that maps each coordinate to itself", "Its strides are basis elements.">;
def Fly_MakeComposedLayoutOp : Fly_PureOp<"make_composed_layout",
    (ins Fly_Function:$inner, Fly_Tuple:$offset, Fly_Layout:$outer), Fly_Composed,
    "Builds a composed layout", "It maps `c` to `inner(offset + outer(c))`.">;
def Fly_MakeViewOp : Fly_PureOp<"make_view", (ins Fly_Iterator:$iter, Fly_Layout:$layout),
    Fly_Tensor, "Builds a tensor", "A pointer gives a memref, and a tuple a coordinate tensor.">;
def Fly_MakeFragmentLayoutLikeOp : Fly_PureOp<"make_fragment_layout_like", (ins Fly_Shaped:$input),
    Fly_Plain, "The layout of registers for a partition",
    "Compact, with mode 0 first and the others in the order of their strides.">;
def Fly_MakeFragmentLikeOp : Fly_InferredOp<"make_fragment_like",
    (ins Fly_Shaped:$input, OptionalAttr<TypeAttr>:$dtype), (outs Fly_Fresh<Fly_MemRef>:$result),
    "Fresh registers for a partition", "The elements are of `dtype`, or else the input's."> {
  let format = "`(` $input (`,` $dtype^)? `)`" # signature;
}
def Fly_GetScalarOp : Fly_PureOp<"get_scalar", (ins Fly_Tuple:$input), Fly_Integer,
    "The one leaf of a tuple", "A basis element gives its coefficient.">;
def Fly_GetLeavesOp : Fly_InferredOp<"get_leaves",
    (ins Fly_Tuple:$input, DefaultValuedAttr<BoolAttr, "false">:$dynamicOnly),
    (outs Variadic<Fly_Integer>:$leaves), "The leaves of a tuple",
    "With `dynamicOnly`, just the run-time ones.", [Pure]> {
  let format = "`(` $input `)`" # signature;
}
def Fly_GetShapeOp : Fly_PureOp<"get_shape", (ins Fly_Shaped:$input), Fly_Tuple,
    "The shape", "For a composed layout, that of its plain part.">;
def Fly_GetStrideOp : Fly_PureOp<"get_stride", (ins Fly_Shaped:$input), Fly_Tuple,
    "The stride", "A composed layout has none.">;
def Fly_GetLayoutOp : Fly_PureOp<"get_layout", (ins Fly_Tensor:$input), Fly_Layout,
    "A tensor's layout", "The second operand of its `make_view`.">;
def Fly_GetIterOp : Fly_PureOp<"get_iter", (ins Fly_Tensor:$input), Fly_Iterator,
    "A tensor's pointer or base", "The first operand of its `make_view`.">;
def Fly_ComposedGetInnerOp : Fly_PureOp<"composed_get_inner", (ins Fly_Composed:$input),
    Fly_Function, "The inner function", "It is applied last.">;
def Fly_ComposedGetOffsetOp : Fly_PureOp<"composed_get_offset", (ins Fly_Composed:$input),
    Fly_Tuple, "The offset", "It is added between the two functions.">;
def Fly_ComposedGetOuterOp : Fly_PureOp<"composed_get_outer", (ins Fly_Composed:$input),
    Fly_Layout, "The outer layout", "It is applied first, and may itself be composed.">;

// Tuples.

class Fly_BinaryOp<string mnemonic, string what, string details, Type result = Fly_Tuple>
    : Fly_PureOp<mnemonic, (ins Fly_Tuple:$lhs, Fly_Tuple:$rhs), result, what, details>;
class Fly_ArithOp<string mnemonic, string what> : Fly_BinaryOp<"int_tuple_" # mnemonic, what,
    "Leaf by leaf. Surplus modes are kept, and a leaf on the right is not broadcast.">;
def Fly_IntTupleAddOp : Fly_ArithOp<"add", "The sum">;
def Fly_IntTupleSubOp : Fly_ArithOp<"sub", "The difference">;
def Fly_IntTupleMulOp : Fly_ArithOp<"mul", "The product">;
def Fly_IntTupleDivOp : Fly_ArithOp<"div", "The quotient, rounded toward zero">;
def Fly_IntTupleModOp : Fly_ArithOp<"mod", "The remainder">;
def Fly_IntTupleProductOp : Fly_PureOp<"int_tuple_product", (ins Fly_Tuple:$input), Fly_Tuple,
    "The product of all leaves", "The result is a leaf.">;
def Fly_IntTupleProductEachOp : Fly_PureOp<"int_tuple_product_each", (ins Fly_Tuple:$input),
    Fly_Tuple, "The product of each mode", "A leaf is unchanged.">;
def Fly_IntTupleProductLikeOp : Fly_BinaryOp<"int_tuple_product_like",
    "Products in the nesting of a guide", "Each leaf of `rhs` takes the product of its part.">;
def Fly_CeilDivOp : Fly_BinaryOp<"ceil_div", "The quotient, rounded up",
    "By mode. A leaf divisor is used up from the left.">;
def Fly_ShapeDivOp : Fly_BinaryOp<"shape_div", "The quotient of shapes",
    "As `ceil_div`, but constants must divide one way or the other.">;
def Fly_ElemLessOp : Fly_BinaryOp<"elem_less", "Whether every leaf is less than its partner",
    "Surplus modes on the right are ignored.", Fly_Any<"i1">>;
def Fly_EqualOp : Fly_BinaryOp<"equal", "Whether two tuples are equal",
    "They need one nesting and equal leaves.", Fly_Any<"i1">>;
def Fly_GetOp : Fly_PureOp<"get", (ins Fly_Tree:$input, DenseI32ArrayAttr:$mode), Fly_Tree,
    "The part at a path", "The path gives the outermost index first.">;
def Fly_TakeOp : Fly_PureOp<"take", (ins Fly_Tree:$input, I32Attr:$begin, I32Attr:$end), Fly_Tree,
    "A range of modes", "An `end` of -1 means the rank. A single mode comes back bare.">;
def Fly_SelectOp : Fly_PureOp<"select", (ins Fly_Tree:$input, DenseI32ArrayAttr:$indices), Fly_Tree,
    "Chosen modes, in the given order", "A single mode comes back bare.">;
def Fly_GroupOp : Fly_PureOp<"group", (ins Fly_Tree:$input, I32Attr:$begin, I32Attr:$end), Fly_Tree,
    "Makes one mode of a range of modes", "An `end` of -1 means the rank.">;
class Fly_PadOp<string mnemonic, string what>
    : Fly_PureOp<mnemonic, (ins Fly_Tree:$input, Fly_Tree:$element, OptionalAttr<I32Attr>:$n),
                 Fly_Tree, what, "With `<n>`, adds copies until the rank is `n`."> {
  let format = "(`<` $n^ `>`)? ` ` `(` $input `,` $element `)`" # signature;
}
def Fly_AppendOp : Fly_PadOp<"append", "Adds a last mode">;
def Fly_PrependOp : Fly_PadOp<"prepend", "Adds a first mode">;
def Fly_SliceOp : Fly_PureOp<"slice", (ins Fly_Tree:$input, Fly_Tuple:$coord), Fly_Tree,
    "Keeps the parts where the coordinate is `*`",
    "The rest of the coordinate moves a tensor's iterator, or a composed layout's offset.">;
def Fly_DiceOp : Fly_PureOp<"dice", (ins Fly_Tree:$input, Fly_Tuple:$coord), Fly_Tree,
    "Keeps the parts where the coordinate is not `*`", "Takes a tuple or a plain layout.">;

// Layout algebra.

def Fly_SizeOp : Fly_PureOp<"size", (ins Fly_Tree:$input), Fly_Tuple,
    "The number of coordinates", "The product of the shape.">;
def Fly_CoshapeOp : Fly_PureOp<"coshape", (ins Fly_Shaped:$input), Fly_Tuple,
    "The extent of the codomain", "1 + the sum of (extent - 1) * |stride|, for each component.">;
def Fly_CosizeOp : Fly_PureOp<"cosize", (ins Fly_Shaped:$input), Fly_Tuple,
    "The size of the codomain", "The product of the coshape.">;
def Fly_CoprofileOp : Fly_PureOp<"coprofile", (ins Fly_Shaped:$input), Fly_Tuple,
    "The nesting of the codomain", "Every leaf is 0.">;
def Fly_Crd2IdxOp : Fly_PureOp<"crd2idx", (ins Fly_Tuple:$coord, Fly_Function:$layout), Fly_Tuple,
    "Applies a layout or a swizzle", "An integer is split over a nested shape, leftmost fastest.">;
class Fly_CoordOp<string mnemonic, string details>
    : Fly_PureOp<mnemonic, (ins Fly_Tuple:$index, Fly_Plain:$layout), Fly_Tuple,
                 "The coordinate of an index", details>;
def Fly_Idx2CrdOp : Fly_CoordOp<"idx2crd", "Each leaf is (index / stride) % extent.">;
def Fly_GetFlatCoordOp : Fly_CoordOp<"get_flat_coord", "One integer for each mode.">;
def Fly_Get1DCoordOp : Fly_CoordOp<"get_1d_coord", "One integer in all.">;
def Fly_CoalesceOp : Fly_PureOp<"coalesce", (ins Fly_Shaped:$input, Optional<Fly_Tuple>:$profile),
    Fly_Shaped, "The same function with fewer modes",
    "With a profile, the part under each of its leaves is coalesced separately.">;
def Fly_CompositionOp : Fly_PureOp<"composition", (ins Fly_Shaped:$lhs, Fly_Tiler:$rhs), Fly_Shaped,
    "The layout that maps `i` to `lhs(rhs(i))`", "It is an error if no layout does.">;
def Fly_ComplementOp : Fly_PureOp<"complement", (ins Fly_Plain:$input, Optional<Fly_Tuple>:$size),
    Fly_Plain, "The layout that fills the input's gaps", "Up to `size`, or else the cosize.">;
def Fly_RightInverseOp : Fly_PureOp<"right_inverse", (ins Fly_Plain:$input), Fly_Plain,
    "The right inverse", "The longest `R` with `input(R(i)) = i`.">;
def Fly_LeftInverseOp : Fly_PureOp<"left_inverse", (ins Fly_Plain:$input), Fly_Plain,
    "The left inverse", "`R` with `R(input(i)) = i`.">;
class Fly_DivideOp<string kind, string details>
    : Fly_PureOp<kind # "_divide", (ins Fly_Shaped:$input, Fly_Tiler:$divisor), Fly_Shaped,
                 "Splits into tiles", details>;
def Fly_LogicalDivideOp : Fly_DivideOp<"logical", "Each mode becomes (tile, rest).">;
def Fly_ZippedDivideOp : Fly_DivideOp<"zipped", "((tile modes), (rest modes))">;
def Fly_TiledDivideOp : Fly_DivideOp<"tiled", "((tile modes), rest modes...)">;
def Fly_FlatDivideOp : Fly_DivideOp<"flat", "(tile modes..., rest modes...)">;
class Fly_ProductOp<string kind, string details>
    : Fly_PureOp<kind # "_product", (ins Fly_Layout:$block, Fly_Plain:$pattern), Fly_Layout,
                 "Repeats a block in a pattern", details>;
def Fly_LogicalProductOp : Fly_ProductOp<"logical", "(block, repeats)">;
def Fly_ZippedProductOp : Fly_ProductOp<"zipped", "(block, repeats), as `logical_product`.">;
def Fly_TiledProductOp : Fly_ProductOp<"tiled", "(block, repeat modes...)">;
def Fly_FlatProductOp : Fly_ProductOp<"flat", "(block modes..., repeat modes...)">;
def Fly_BlockedProductOp : Fly_ProductOp<"blocked", "Each mode becomes (block, repeats).">;
def Fly_RakedProductOp : Fly_ProductOp<"raked", "Each mode becomes (repeats, block).">;
def Fly_TileToShapeOp : Fly_PureOp<"tile_to_shape",
    (ins Fly_Layout:$block, Fly_Tuple:$shape, Fly_Tuple:$order), Fly_Layout,
    "Repeats a block until it covers a shape", "The repeats are laid out in the given order.">;
def Fly_RecastLayoutOp : Fly_PureOp<"recast_layout",
    (ins Fly_Layout:$input, I32Attr:$new_type_bits, I32Attr:$old_type_bits), Fly_Layout,
    "The same bits in elements of another width", "A swizzle and its offset are rescaled too.">;

// Pointers and memory.

def Fly_MakePtrOp : Fly_Op<"make_ptr",
    (ins Variadic<Fly_Value>:$arguments, OptionalAttr<DictionaryAttr>:$dictAttrs),
    (outs Fly_Fresh<Fly_Pointer>:$result), "Allocates, or builds a buffer pointer", [{
  Registers need `allocSize`, in elements. LDS needs `allocBytes` and `allocAlign`. A buffer pointer
  takes a base pointer, an i16 stride, an i64 size in bytes and i32 flags.
}]>;
def Fly_GetDynSharedOp : Fly_PureOp<"get_dyn_shared", (ins), Fly_Pointer,
    "The start of the launch's dynamic LDS", "It is aligned to 1024 bytes."> {
  let format = "`(` `)` attr-dict `:` type($result)";
}
def Fly_IntToPtrOp : Fly_Op<"inttoptr", (ins Fly_Integer:$address), (outs Fly_Pointer:$result),
    "The pointer with an address", "Not for buffer pointers.", [Pure]>;
def Fly_PtrToIntOp : Fly_PureOp<"ptrtoint", (ins Fly_Pointer:$pointer), Fly_Integer,
    "A pointer's unswizzled address", "An i32 for shared memory, and an i64 for global memory.">;
def Fly_ToLLVMPtrOp : Fly_PureOp<"to_llvm_ptr",
    (ins Fly_Pointer:$pointer, I32Attr:$llvm_address_space), Fly_Any<"LLVM pointer">,
    "The same pointer as an `!llvm.ptr`", "Not a cast: the address space must be the pointer's.">;
def Fly_AddOffsetOp : Fly_PureOp<"add_offset", (ins Fly_Iterator:$iter, Fly_Tuple:$offset),
    Fly_Iterator, "Moves a pointer or a base", "The alignment becomes what the offset leaves.">;
def Fly_ApplySwizzleOp : Fly_PureOp<"apply_swizzle",
    (ins Fly_Pointer:$pointer, Fly_Any<"swizzle">:$swizzle), Fly_Pointer,
    "The same address with a swizzle", "It replaces any earlier one, and acts on bytes.">;
def Fly_RecastIterOp : Fly_Op<"recast_iter", (ins Fly_Pointer:$pointer), (outs Fly_Pointer:$result),
    "The same address with another type", "The address space stays.", [Pure]>;
def Fly_DecompositionOp : Fly_PureOp<"decomposition", (ins Fly_Tensor:$input), Fly_Tensor,
    "A tensor with a plain layout that starts where the input does",
    "It has the input's elements only as far as the inner function is linear.">;
def Fly_PtrLoadOp : Fly_Op<"ptr.load", (ins Fly_Read<Fly_Iterator>:$pointer),
    (outs Fly_Value:$result), "Reads consecutive memory", "A tuple gives itself.">;
def Fly_PtrStoreOp : Fly_Op<"ptr.store", (ins Fly_Number:$value, Fly_Written<Fly_Pointer>:$pointer),
    (outs), "Writes consecutive memory", "The value must suit the pointer's element type.">;
def Fly_MemRefAllocaOp : Fly_Op<"memref.alloca", (ins Fly_Plain:$layout),
    (outs Fly_Fresh<Fly_MemRef>:$result), "Fresh registers", "They start undefined.">;
def Fly_MemRefLoadOp : Fly_InferredOp<"memref.load",
    (ins Fly_Read<Fly_Tensor>:$tensor, Fly_Tuple:$coord), (outs Fly_Value:$result),
    "Reads one element", "A coordinate tensor gives a tuple.">;
def Fly_MemRefStoreOp : Fly_Op<"memref.store",
    (ins Fly_Number:$value, Fly_Written<Fly_MemRef>:$tensor, Fly_Tuple:$coord), (outs),
    "Writes one element", "The value must have the element type.">;
def Fly_MemRefLoadVecOp : Fly_InferredOp<"memref.load_vec", (ins Fly_Read<Fly_Tensor>:$tensor),
    (outs Fly_Number:$result), "Reads all elements, leftmost mode fastest",
    "Uses the widest accesses that the layout and its swizzle provably allow.">;
def Fly_MemRefStoreVecOp : Fly_Op<"memref.store_vec",
    (ins Fly_Number:$value, Fly_Written<Fly_MemRef>:$tensor), (outs),
    "Writes all elements, leftmost mode fastest", "The inverse of `load_vec`.">;
def Fly_ExtractAlignedPointerAsIndexOp : Fly_Op<"extract_aligned_pointer_as_index",
    (ins Fly_MemRef:$source), (outs Fly_Any<"LLVM pointer">:$result),
    "A memref's pointer as an `!llvm.ptr`", "Deprecated: use `get_iter` and `to_llvm_ptr`.",
    [Pure]> {
  let format = "$source attr-dict `:` custom<BareMemRef>(type($source)) `->` type($result)";
}

// Atoms.

def Fly_MakeCopyAtomOp : Fly_Op<"make_copy_atom", (ins I32Attr:$valBits), (outs Fly_Copy:$result),
    "A copy atom with its default state", "`valBits` repeats the width in the type.", [Pure]> {
  let format = "attr-dict `:` type($result)";
}
def Fly_MakeMmaAtomOp : Fly_Op<"make_mma_atom", (ins), (outs Fly_Mma:$result),
    "An MMA atom with its default state", "Scales start as 1.", [Pure]> {
  let format = "attr-dict `:` type($result)";
}
def Fly_AtomSetValueOp : Fly_PureOp<"atom.set_value",
    (ins Fly_Any<"atom">:$atom, StrAttr:$field, Fly_Number:$value), Fly_Any<"atom">,
    "A copy of an atom with one field changed", "The type stays. The atom may be tiled."> {
  let format = "`(` $atom `,` $field `,` $value `)`" # signature;
}
def Fly_MakeTiledCopyOp : Fly_PureOp<"make_tiled_copy",
    (ins Fly_Copy:$atom, Fly_Plain:$layout, Fly_Tile:$tile), Fly_TiledCopy,
    "Spreads a copy atom over threads", "The layout maps (thread, value) to an index in the tile.">;
def Fly_MakeTiledMmaOp : Fly_PureOp<"make_tiled_mma",
    (ins Fly_Mma:$atom, Fly_Plain:$layout, Optional<Fly_Tile>:$permutation), Fly_TiledMma,
    "Spreads an MMA atom over waves", "The layout arranges atoms along M, N and K.">;
def Fly_GetCopyAtomOp : Fly_PureOp<"get_copy_atom", (ins Fly_TiledCopy:$copy), Fly_Copy,
    "The atom of a tiled copy", "It keeps its state.">;
def Fly_GetMmaAtomOp : Fly_PureOp<"get_mma_atom", (ins Fly_TiledMma:$mma), Fly_Mma,
    "The atom of a tiled MMA", "It keeps its state.">;
class Fly_CopyPartitionOp<string side, string what>
    : Fly_PureOp<"tiled_copy.partition_" # side,
                 (ins Fly_TiledCopy:$copy, Fly_Tensor:$input, Fly_Tuple:$thread), Fly_Tensor, what,
                 "((atom values, repeats), one rest for each mode of the input)">;
def Fly_TiledCopyPartitionSrcOp : Fly_CopyPartitionOp<"src", "What one thread reads">;
def Fly_TiledCopyPartitionDstOp : Fly_CopyPartitionOp<"dst", "What one thread writes">;
def Fly_TiledCopyRetileOp : Fly_PureOp<"tiled_copy.retile",
    (ins Fly_TiledCopy:$copy, Fly_MemRef:$input), Fly_MemRef,
    "Regroups registers to match a partition", "Nothing is moved.">;
def Fly_TiledMmaPartitionOp : Fly_PureOp<"tiled_mma.partition",
    (ins Fly_MmaOperandAttr:$operand_id, Fly_TiledMma:$mma, Fly_Tensor:$input, Fly_Tuple:$thread),
    Fly_Tensor, "One thread's part of an operand",
    "(atom values, rest of mode 0, rest of mode 1, further modes...)"> {
  let format = "`(` `` $operand_id `,` $mma `,` $input `,` $thread `)`" # signature;
}
def Fly_TiledMmaPartitionShapeOp : Fly_PureOp<"tiled_mma.partition_shape",
    (ins Fly_MmaOperandAttr:$operand_id, Fly_TiledMma:$mma, Fly_Tuple:$shape), Fly_Tuple,
    "The shape of one thread's part", "As `partition` gives it for a compact operand.">;
def Fly_MmaMakeFragmentOp : Fly_InferredOp<"mma.make_fragment",
    (ins Fly_MmaOperandAttr:$operand_id, Fly_TiledMma:$mma, Fly_MemRef:$input,
         OptionalAttr<I32Attr>:$stages), (outs Fly_Fresh<Fly_MemRef>:$result),
    "Fresh registers for one thread's part of an operand",
    "The input is not partitioned. `stages` adds a last mode."> {
  let format = "`(` `` $operand_id `,` $mma `,` $input (`,` `stages` `=` $stages^)? `)`"
               # signature;
}
def Fly_CopyOp : Fly_Op<"copy",
    (ins Fly_Any<"copy atom or tiled copy">:$atom, Fly_Read<Fly_Tensor>:$src,
         Fly_Written<Fly_Tensor>:$dst, Fly_Read<Optional<Fly_MemRef>>:$pred), (outs),
    "Copies a tensor, one atom call at a time", [{
  Each call moves consecutive elements. Where its predicate is false, nothing is accessed and the
  destination keeps its contents. Only `tensor_load` and `tensor_store` take a coordinate tensor.
}]>;
defvar mmaFormatHooks = [{
  ::mlir::ParseResult $cppClass::parse(::mlir::OpAsmParser &parser, ::mlir::OperationState &state) {
    return ::mlir::fly::parseMmaForm(parser, state);
  }
  void $cppClass::print(::mlir::OpAsmPrinter &printer) { ::mlir::fly::printMmaForm(printer, *this); }
}];
def Fly_GemmOp : Fly_Op<"gemm",
    (ins Fly_Any<"MMA atom or tiled MMA">:$atom, Arg<Fly_MemRef, "", [MemRead, MemWrite]>:$d,
         Fly_Read<Fly_MemRef>:$a, Fly_Read<Fly_MemRef>:$b, Fly_Read<Fly_MemRef>:$c,
         Fly_Read<Variadic<Fly_Any<"the scales, then a traversal layout">>>:$rest,
         UnitAttr:$scaledA, UnitAttr:$scaledB,
         OptionalAttr<Fly_GemmTraversalOrderAttr>:$traversalOrder), (outs),
    "Computes d = a * b + c, one atom call at a time", [{
  `d` and `c` are (V,M,N), `a` is (V,M,K) and `b` is (V,N,K); K may be left out. The default order
  is `nmk`. With a traversal layout, call `i` is at position `layout(i)` of (M,N,K).

  For a scaled atom, `a` may be written `[%a, %scales]`, and so may `b`. The scales are shaped like
  their operand, and each mode 0 of them is the atom's `scale_a` or `scale_b` for that call.

      fly.gemm(%mma, %d, [%a, %scales], %b, %c) traversalLayout = %order : (...) -> ()
}]> {
  let formatHooks = mmaFormatHooks;
}
def Fly_CopyAtomCallOp : Fly_Op<"copy_atom_call",
    (ins Fly_Copy:$atom, Fly_Read<Fly_MemRef>:$src, Fly_Written<Fly_MemRef>:$dst,
         Fly_Read<Optional<Fly_MemRef>>:$pred), (outs),
    "One copy instruction", "It acts on consecutive memory from each operand's first element.">;
def Fly_MmaAtomCallOp : Fly_Op<"mma_atom_call",
    (ins Fly_Mma:$atom, Fly_Written<Fly_MemRef>:$d, Fly_Read<Fly_MemRef>:$a,
         Fly_Read<Fly_MemRef>:$b, Fly_Read<Fly_MemRef>:$c, Fly_Read<Variadic<Fly_MemRef>>:$scales,
         UnitAttr:$scaledA, UnitAttr:$scaledB), (outs), "One matrix instruction", [{
  It acts on consecutive memory from each operand's first element. It takes scales as `gemm` does.
}]> {
  let formatHooks = mmaFormatHooks;
}
def Fly_CopyAtomCallSSAOp : Fly_Op<"copy_atom_call_ssa",
    (ins Fly_Copy:$atom, Fly_Read<Fly_Fragment>:$src, Fly_Written<Optional<Fly_Fragment>>:$dst,
         Optional<Fly_Any<"i1">>:$pred), (outs Optional<Fly_Number>:$result),
    "One copy instruction, with registers as values",
    "With a result, `dst` is what the op yields under a false predicate.",
    [AttrSizedOperandSegments]>;
def Fly_MmaAtomCallSSAOp : Fly_Op<"mma_atom_call_ssa",
    (ins Fly_Mma:$atom, Fly_Written<Optional<Fly_MemRef>>:$d, Fly_Read<Fly_Fragment>:$a,
         Fly_Read<Fly_Fragment>:$b, Fly_Read<Fly_Fragment>:$c), (outs Optional<Fly_Number>:$result),
    "One matrix instruction, with registers as values", "Without `d`, it yields the result.">;

// Utilities.

def Fly_PrintOp : Fly_Op<"print",
    (ins Variadic<Fly_Value>:$values, DefaultValuedStrAttr<StrAttr, "">:$format), (outs),
    "Prints a line", "Each `{}` takes the next value. An empty format prints them all.",
    [MemoryEffects<[MemWrite]>]>;
def Fly_AssumeOp : Fly_Op<"assume", (ins Fly_Value:$dst, Fly_Value:$src), (outs Fly_Value:$result),
    "Reserved", "It has no meaning: it vanishes if unused, and is otherwise an error.", [Pure]>;

#endif
