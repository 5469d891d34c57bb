add_library(FlyToolFiles STATIC Common/Files.c)
target_include_directories(FlyToolFiles PUBLIC .)
target_link_libraries(FlyToolFiles PUBLIC FlyOptions)

add_executable(fly-opt fly-opt/fly-opt.cpp)
target_link_libraries(fly-opt PRIVATE FlyToolFiles FlyCAPI)

add_executable(fly fly/fly.c fly/Arguments.c fly/Compile.c fly/Input.c
  fly/Run.c fly/RunArguments.c fly/TensorData.c fly/TensorHeader.c)
target_link_libraries(fly PRIVATE FlyToolFiles FlyCAPI jansson)
