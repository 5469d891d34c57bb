fly_library(FlySim
  SOURCES Access.c Atomics.c BlockOrder.c Buffers.c Calls.c Conversions.c FloatIntrinsics.c
          Floats.c Ids.c IntegerIntrinsics.c Integers.c Kernel.c Lanes.c Launch.c LoadStore.c
          Matrix.c MatrixForms.c Memory.c Module.c Operations.c Printf.c Races.c Registers.c
          Reports.c Rows.c Stats.c Sync.c TensorMover.c Traffic.c Transfers.c Transposes.c
          Types.c Values.c Wave.c WideIntegers.c Worker.c
          Nvidia/Barriers.c Nvidia/BulkCopies.c Nvidia/Conversions.c Nvidia/Copies.c Nvidia/Ids.c
          Nvidia/InlinePtx.c Nvidia/Lanes.c Nvidia/Math.c Nvidia/Matrix.c Nvidia/Mbarriers.c
          Nvidia/Operands.c Nvidia/Order.c Nvidia/Printf.c Nvidia/Warpgroups.c
  LINKS FlySupport LLVM)

# Results must not depend on whether the host fuses multiplies and adds. Loops over lanes ask to be
# vectorised, which not every build can do.
target_compile_options(FlySim PRIVATE -ffp-contract=off -fno-math-errno
  $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)
if(FLY_SANITIZE)
  # So that the code for hosts without AVX2 is tested too.
  target_compile_definitions(FlySim PRIVATE FLY_SIM_PORTABLE)
endif()
