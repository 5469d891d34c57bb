fly_library(FlyTransforms
  SOURCES Passes.cpp Pipeline.c
    AtomCallToSsa.c Canonicalize.c ClusterAttr.c ConvertToLlvm.c ConvertToNvvm.c
    ConvertToRocdl.c ExpandForChip.c FixBitcastWidth.c GridConstants.c
    IntSwizzleSimplify.c LayoutLowering.c PromoteRegMem.c RewriteFuncSignature.c Specialize.c
    Common/Builder.c Common/Ir.c Common/KnownBits.c Common/Materialize.c Common/Vectors.c
    Conversion/Access.c Conversion/Copy.c Conversion/Mma.c Conversion/Pointers.c Conversion/Walk.c
    Expansion/NarrowFloats.c Expansion/NvidiaFloats.c
    Llvm/Arithmetic.c Llvm/Functions.c Llvm/Vectors.c
    Lowering/AtomCalls.c Lowering/Hopper.c Lowering/Print.c
    Lowering/TensorMaps.c Lowering/Vectors.c
    Nvvm/Buffers.c Nvvm/Copy.c Nvvm/Mma.c Nvvm/Tma.c
    Promotion/Allocations.c
    Rocdl/Buffers.c Rocdl/Copy.c Rocdl/Mma.c Rocdl/Tdm.c
    Specialize/Atoms.c Specialize/Bounds.c Specialize/Branches.c Specialize/Builtins.c
    Specialize/Calls.c
    Specialize/Entries.c Specialize/Evaluate.c Specialize/Indexing.c Specialize/Intrinsics.c
    Specialize/Launches.c Specialize/Library.c Specialize/Memory.c Specialize/Modules.c
    Specialize/Numbers.c Specialize/Operators.c Specialize/RunTimeParts.c Specialize/Sites.c
    Specialize/Statements.c Specialize/Symbols.c Specialize/Tensors.c Specialize/Term.c
    Specialize/Terms.c Specialize/TypedOps.c
  LINKS FlyDialect FlyTarget)
set_source_files_properties(Specialize/Library.c PROPERTIES
  COMPILE_DEFINITIONS FLY_KERNEL_FOLDER="${PROJECT_SOURCE_DIR}/kernels")
add_dependencies(FlyTransforms FlyGenerated)
