# The first step fills in variables, the second the library's path.
configure_file(fly-check.in fly-check @ONLY)
file(GENERATE OUTPUT ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/fly-check
  INPUT ${CMAKE_CURRENT_BINARY_DIR}/fly-check USE_SOURCE_PERMISSIONS)
