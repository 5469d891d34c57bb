fly_library(FlyTransforms
  SOURCES Passes.cpp Pipeline.c
    AtomCallToSsa.c Canonicalize.c ClusterAttr.c ConvertToRocdl.c ExpandForChip.c FixBitcastWidth.c
    IntSwizzleSimplify.c LayoutLowering.c PromoteRegMem.c RewriteFuncSignature.c
    Common/Builder.c Common/Ir.c Common/KnownBits.c Common/Materialize.c Common/Vectors.c
    Expansion/NarrowFloats.c
    Lowering/AtomCalls.c Lowering/Print.c Lowering/Vectors.c
    Promotion/Allocations.c
    Rocdl/Access.c Rocdl/Copy.c Rocdl/Mma.c Rocdl/Pointers.c Rocdl/Tdm.c
  LINKS FlyDialect)
add_dependencies(FlyTransforms FlyGenerated)
