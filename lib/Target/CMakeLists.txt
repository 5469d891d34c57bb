# The device library is bitcode, once for each vendor, which LinkDevice.c embeds.
find_program(FLY_DEVICE_COMPILER clang HINTS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)
set(architectures amdgcn nvptx64)
set(systems amd-amdhsa nvidia-cuda)
set(options -Xclang=-mcode-object-version=none -march=sm_90)
foreach(architecture system option IN ZIP_LISTS architectures systems options)
  set(bitcode ${CMAKE_CURRENT_BINARY_DIR}/${architecture}.bc)
  add_custom_command(OUTPUT ${bitcode}
    COMMAND ${FLY_DEVICE_COMPILER} --target=${architecture}-${system} ${option} -nogpulib -std=c17
      -ffreestanding -O2 -fno-math-errno -ffp-contract=off -fno-ident -Wall -Wextra -Werror
      -Wno-unknown-cuda-version -MD -MF ${bitcode}.d
      -emit-llvm -c ${CMAKE_CURRENT_SOURCE_DIR}/Device/Library.c -o ${bitcode}
    DEPENDS Device/Library.c
    DEPFILE ${bitcode}.d
    COMMENT "Building the device library for ${architecture}")
  list(APPEND libraries ${bitcode})
endforeach()
set_source_files_properties(LinkDevice.c PROPERTIES
  OBJECT_DEPENDS "${libraries}" COMPILE_OPTIONS --embed-dir=${CMAKE_CURRENT_BINARY_DIR})

fly_library(FlyTarget
  SOURCES AmdUsage.c Assembler.cpp Buffers.c CallCheck.c CodeGen.c Estimate.c Hazards.c Host.c
    Intrinsics.c IntrinsicTable.c Ir.c Isolate.c Job.c LdsAddresses.c Link.c LinkDevice.c Lld.cpp
    Machine.c Mca.cpp Parts.c Predicates.c Prepare.c Ptx.c Ptxas.c PtxUsage.c Regions.c Report.c
    Trial.c Usage.c WarmUp.c
  LINKS FlyAtoms FlySupport
    ${LLVM_LIBRARY_DIR}/liblldELF.a ${LLVM_LIBRARY_DIR}/liblldCommon.a LLVM z zstd ${CMAKE_DL_LIBS})
