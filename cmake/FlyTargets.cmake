# The flags that every part of Fly is built with, and the functions that declare the parts.

add_library(FlyOptions INTERFACE)
target_include_directories(FlyOptions INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib)
target_include_directories(FlyOptions SYSTEM INTERFACE
  ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS} ${PROJECT_BINARY_DIR}/include)
target_compile_definitions(FlyOptions INTERFACE _GNU_SOURCE FLY_VERSION="${PROJECT_VERSION}")
target_compile_options(FlyOptions INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${FLY_WERROR}>:-Werror>
  $<$<COMPILE_LANGUAGE:C>:-Wshadow -Wmissing-prototypes>
  # The C++ only forwards hooks, and most of the build is spent on it.
  $<$<COMPILE_LANGUAGE:CXX>:-O1 -g0 -fno-exceptions -fvisibility-inlines-hidden>)
target_link_libraries(FlyOptions INTERFACE m Threads::Threads)

if(FLY_SANITIZE)
  target_compile_options(FlyOptions INTERFACE
    -fsanitize=${FLY_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(FlyOptions INTERFACE -fsanitize=${FLY_SANITIZE})
endif()
if(FLY_BUILD_FUZZERS)
  target_compile_options(FlyOptions INTERFACE $<$<COMPILE_LANGUAGE:C>:-fsanitize=fuzzer-no-link>)
  target_link_options(FlyOptions INTERFACE -fsanitize=fuzzer-no-link)
endif()

# fly_library(NAME SOURCES ... [LINKS ...]): one folder of lib/. Its objects also go into libFly.
function(fly_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINKS" ${ARGN})
  add_library(${name} STATIC ${ARG_SOURCES})
  target_link_libraries(${name} PUBLIC FlyOptions ${ARG_LINKS})
  set_target_properties(${name} PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  set_property(GLOBAL APPEND PROPERTY FLY_LIBRARIES ${name})
endfunction()

# fly_public_library(TARGET NAME): other projects know it as Fly::NAME, installed or not.
function(fly_public_library target name)
  add_library(Fly::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(${target} INTERFACE $<INSTALL_INTERFACE:include>
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include;${PROJECT_BINARY_DIR}/include>")
endfunction()

# fly_test_program(NAME SOURCES ... LINKS ...): a program that lit tests call by name.
function(fly_test_program name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINKS" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/test)
  target_link_libraries(${name} PRIVATE FlyOptions ${ARG_LINKS})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/bin)
endfunction()
