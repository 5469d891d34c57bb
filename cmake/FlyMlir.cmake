# FlyMlir: MLIR as Fly links it. Fly's own build and FlyConfig.cmake both read this file.

set(FLY_MLIR_CAPI_PARTS RegisterEverything Conversion Transforms Target ExecutionEngine Interfaces
  Arith ControlFlow Func GPU LLVM Math MemRef NVVM ROCDL SCF UB Vector IR)

# MLIR's C API by path, then the shared libraries: the CMake targets would link all of MLIR statically.
add_library(FlyMlir INTERFACE IMPORTED GLOBAL)
foreach(part IN LISTS FLY_MLIR_CAPI_PARTS)
  target_link_libraries(FlyMlir INTERFACE ${LLVM_LIBRARY_DIR}/libMLIRCAPI${part}.a)
endforeach()
target_link_libraries(FlyMlir INTERFACE MLIR LLVM stdc++ m)
target_include_directories(FlyMlir INTERFACE ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
add_library(Fly::MLIR ALIAS FlyMlir)
