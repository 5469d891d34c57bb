# What `cmake --install` writes, and the Debian package of it.
#
# The folders are fixed, since the kernel library is found from the tools' and libFly.so's own place.

include(CMakePackageConfigHelpers)

set_target_properties(Fly fly fly-opt fly-lsp-server PROPERTIES INSTALL_RPATH ${LLVM_LIBRARY_DIR})
install(TARGETS Fly FlyStatic FlyRuntime fly fly-opt fly-lsp-server EXPORT FlyExports
  RUNTIME DESTINATION bin LIBRARY DESTINATION lib ARCHIVE DESTINATION lib)
install(DIRECTORY include/Fly ${PROJECT_BINARY_DIR}/include/Fly DESTINATION include
  FILES_MATCHING REGEX "\\.(h|hpp|td|h\\.inc)$" PATTERN CMakeFiles EXCLUDE)
install(DIRECTORY kernels DESTINATION share/fly PATTERN __pycache__ EXCLUDE)
install(FILES README.md DESTINATION share/doc/fly)
install(DIRECTORY docs examples DESTINATION share/doc/fly USE_SOURCE_PERMISSIONS
  PATTERN __pycache__ EXCLUDE)

configure_package_config_file(cmake/FlyConfig.cmake.in FlyConfig.cmake
  INSTALL_DESTINATION lib/cmake/Fly)
write_basic_package_version_file(FlyConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT FlyExports NAMESPACE Fly:: DESTINATION lib/cmake/Fly)
install(FILES cmake/FlyMlir.cmake ${PROJECT_BINARY_DIR}/FlyConfig.cmake
  ${PROJECT_BINARY_DIR}/FlyConfigVersion.cmake DESTINATION lib/cmake/Fly)

list(TRANSFORM FLY_MLIR_CAPI_PARTS PREPEND -lMLIRCAPI OUTPUT_VARIABLE mlir_flags)
list(JOIN mlir_flags " " mlir_flags)
configure_file(cmake/fly.pc.in fly.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/fly.pc DESTINATION lib/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Fly authors")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # What a program needs to be built against Fly.
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "libmlir-22-dev, mlir-22-tools, llvm-22-dev, liblld-22-dev, zlib1g-dev, libzstd-dev")
  include(CPack)
endif()
