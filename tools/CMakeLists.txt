add_library(FlyToolFiles STATIC Common/Files.c)
target_include_directories(FlyToolFiles PUBLIC .)
target_link_libraries(FlyToolFiles PUBLIC FlySupport)

add_executable(fly-opt fly-opt/fly-opt.cpp)
target_link_libraries(fly-opt PRIVATE FlyToolFiles FlyCAPI)

add_executable(fly fly/fly.c fly/Arguments.c fly/Compile.c fly/Input.c
  fly/Banks.c fly/Drawing.c fly/Layout.c fly/Pictures.c
  fly/Call.c fly/Run.c fly/RunArguments.c fly/TensorData.c fly/TensorHeader.c
  fly/Tune/Cost.c fly/Tune/Profile.c fly/Tune/Ranking.c fly/Tune/Sweep.c fly/Tune/Tune.c
  fly/Tune/Workers.c)
target_link_libraries(fly PRIVATE FlyToolFiles jansson)
if(FLY_STATIC_COMMAND)
  # Loading libMLIR.so and libLLVM.so takes as long as compiling a small kernel. These go by path,
  # since the CMake targets would bring the shared libraries back. lld needs no order among them.
  file(GLOB archives ${LLVM_LIBRARY_DIR}/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a)
  add_dependencies(fly FlyStatic)
  target_link_libraries(fly PRIVATE $<TARGET_FILE:FlyStatic> ${archives}
    ${LLVM_LIBRARY_DIR}/liblldELF.a ${LLVM_LIBRARY_DIR}/liblldCommon.a z zstd ${CMAKE_DL_LIBS})
  # Polly is a package of its own, and only link-time optimisation calls it.
  target_link_options(fly PRIVATE -no-pie -static-libstdc++ LINKER:--gc-sections
    LINKER:--defsym=_Z18getPollyPluginInfov=0)
  set_target_properties(fly PROPERTIES LINKER_LANGUAGE CXX LINK_DEPENDS $<TARGET_FILE:FlyStatic>)
else()
  target_link_libraries(fly PRIVATE FlyCAPI)
endif()

add_executable(fly-lsp-server fly-lsp-server/fly-lsp-server.cpp)
target_link_libraries(fly-lsp-server PRIVATE FlyCAPI)

add_executable(Fly::fly ALIAS fly)
add_executable(Fly::fly-opt ALIAS fly-opt)

# For scripts/reference.sh; it is not installed.
add_executable(fly-reference fly-reference/fly-reference.c)
target_link_libraries(fly-reference PRIVATE FlyOptions jansson)
