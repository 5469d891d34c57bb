cmake_minimum_required(VERSION 3.25)
project(UsesFly LANGUAGES C CXX)

include(FetchContent)
FetchContent_Declare(Fly GIT_REPOSITORY ${FLY_URL} GIT_TAG ${FLY_TAG})
FetchContent_MakeAvailable(Fly)

add_executable(build-kernel build-kernel.c)
target_link_libraries(build-kernel PRIVATE Fly::Static)

# Kernels that are compiled ahead of time.
add_custom_command(OUTPUT saxpy.o saxpy.h
  COMMAND Fly::fly compile ${PROJECT_SOURCE_DIR}/saxpy.mlir --target gfx942 --emit object -o saxpy.o
  DEPENDS Fly::fly saxpy.mlir VERBATIM)
add_executable(saxpy saxpy.c saxpy.o saxpy.h)
target_compile_definitions(saxpy PRIVATE SIMULATE)
target_include_directories(saxpy PRIVATE ${PROJECT_BINARY_DIR})
target_link_libraries(saxpy PRIVATE Fly::Fly)
