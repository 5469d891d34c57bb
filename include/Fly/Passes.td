// Fly's passes, in the order of the pipeline. Each may run on any op, normally the top module.

#ifndef FLY_PASSES_TD
#define FLY_PASSES_TD

include "mlir/Pass/PassBase.td"

defvar Fly_ChipOption = Option<"chip", "chip", "std::string", "",
    "The chip to compile for. By default, the target of the enclosing gpu.module, if it has one">;

def FlySpecialize : Pass<"fly-specialize"> {
  let summary = "Turn generic kernels into typed IR";
  let description = [{
    Resolves imports, and interprets each `fly.entry` into a host function, with a `gpu.func` for each
    launch. What is static is computed here, so no generic op and few layouts remain.
  }];
  let options = [
    Option<"chip", "chip", "std::string", "", "The chip to compile for">,
    ListOption<"define", "define", "std::string", "NAME=VALUE: replaces a parameter">];
}

def FlyRewriteFuncSignature : Pass<"fly-rewrite-func-signature"> {
  let summary = "Flatten Fly values that cross functions and control flow";
  let description = [{
    A static value is dropped. A tuple or layout becomes a packed struct of its run-time leaves. A
    memref becomes its pointer, followed by its layout's struct if that is not static.
  }];
}

def FlyCanonicalize : Pass<"fly-canonicalize"> {
  let summary = "Replace static values with plain constructors";
  let description = [{
    `make_shape`, `make_stride` and `make_coord` become `make_int_tuple`, and dead ops go. The
    pipeline does without it, since `fly-layout-lowering` reads any valid input.
  }];
}

def FlyLayoutLowering : Pass<"fly-layout-lowering"> {
  let summary = "Turn the layout algebra into arithmetic, pointers and atom calls";
  let description = [{
    One forward walk keeps layouts as data and emits only what the remaining ops use. A pointer
    becomes one run-time offset and then one constant offset from its origin.
  }];
}

def FlyIntSwizzleSimplify : Pass<"fly-int-swizzle-simplify"> {
  let summary = "Move addends out of swizzles written in arith";
  let description = [{
    In `x ^ ((x & M) >> s)` within a `gpu.func`, addends of `x` that are multiples of the first
    power of two above `M` are added after the swizzle instead.
  }];
}

def FlyConvertAtomCallToSSAForm : Pass<"fly-convert-atom-call-to-ssa-form"> {
  let summary = "Pass register operands of atom calls as values";
  let description = [{
    Consecutive registers are loaded before the call and stored after it.
  }];
}

def FlyPromoteRegMemToVectorSSA : Pass<"fly-promote-regmem-to-vectorssa"> {
  let summary = "Turn register allocations into SSA vectors";
  let description = [{
    Works in device code, through `scf` and `cf` control flow and through recasts. An allocation
    stays in memory if it is indexed at run time, or used by an op that the pass does not know.
  }];
  let options = [Option<"split", "split", "bool", "false",
      "Keep each stored piece as a value of its own, not one vector for each allocation; "
      "and promote in host functions too">];
}

def ConvertFlyToROCDL : Pass<"convert-fly-to-rocdl"> {
  let summary = "Lower pointers and atoms to the LLVM and ROCDL dialects";
  let description = [{
    Takes what `fly-layout-lowering` leaves. With a chip, an atom that the chip lacks is an error.
  }];
  let options = [Fly_ChipOption];
}

def ConvertFlyToNVVM : Pass<"convert-fly-to-nvvm"> {
  let summary = "Lower pointers and atoms to the LLVM dialect and NVVM's intrinsics";
  let description = [{
    As `convert-fly-to-rocdl`, for NVIDIA's chips. Accesses through a buffer become masked loads and
    stores.
  }];
  let options = [Fly_ChipOption];
}

def FlyFixBitcastWidth : Pass<"fly-fix-bitcast-width"> {
  let summary = "Repair or refuse bitcasts between unequal widths";
  let description = [{
    An `llvm.bitcast` from a wider value takes its low bits; one from a narrower value is an error.
    A slice of a wide integer is frozen, so that no fold can hand on the whole in its place.
  }];
}

def FlyExpandForChip : Pass<"fly-expand-for-chip"> {
  let summary = "Expand what the chip has no instruction for";
  let description = [{
    `gpu.subgroup_reduce` becomes shuffles, and conversions from and to floats of 8 bits or fewer
    become the chip's instructions where it has them, and integer arithmetic where not. A scalar
    `llvm.mlir.undef`, `poison` or `zero` is hidden from MLIR's vector folds, which crash on it.
  }];
  let options = [Fly_ChipOption];
}

def FlyConvertToLLVM : Pass<"fly-convert-to-llvm"> {
  let summary = "Convert the common ops to the LLVM and ROCDL dialects in one walk";
  let description = [{
    Takes a `gpu.module` for an AMD chip. If it holds only kernels, and these only the usual ops of
    `arith`, `vector`, `math`, `scf`, `cf` and `gpu`, the result is that of MLIR's own conversions,
    in a fraction of their time. Any other module is left to the passes in `otherwise`, perhaps with
    its `scf` already turned into `cf`.
  }];
  let options = [
    Fly_ChipOption,
    ListOption<"otherwise", "otherwise", "::mlir::OpPassManager",
               "The passes for other modules, as `any(PASS,...)`">
  ];
}

def FlyROCDLClusterAttr : Pass<"fly-rocdl-cluster-attr"> {
  let summary = "Hand a kernel's cluster size on to LLVM";
  let description = [{
    `rocdl.cluster_dims` on an `llvm.func` becomes the function attribute `amdgpu-cluster-dims`.
  }];
}

def FlyNVVMGridConstants : Pass<"fly-nvvm-grid-constants"> {
  let summary = "Pass tensor maps where a kernel may point to them";
  let description = [{
    `convert-fly-to-nvvm` copies a tma atom from a kernel's argument to a marked `llvm.alloca`. Once
    the kernel is an `llvm.func`, this makes the argument a `grid_constant` that takes its place.
  }];
}

#endif
