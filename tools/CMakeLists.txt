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
target_link_libraries(fly PRIVATE FlyToolFiles FlyCAPI jansson)

add_executable(fly-lsp-server fly-lsp-server/fly-lsp-server.cpp)
target_link_libraries(fly-lsp-server PRIVATE FlyCAPI)

add_executable(Fly::fly ALIAS fly)
add_executable(Fly::fly-opt ALIAS fly-opt)

# For scripts/reference.sh; it is not installed.
add_executable(fly-reference fly-reference/fly-reference.c)
target_link_libraries(fly-reference PRIVATE FlyOptions jansson)
