fly_test_program(test-cuda SOURCES cuda.c LINKS FlyRuntime ${CMAKE_DL_LIBS})
fly_test_program(test-hip SOURCES hip.c LINKS FlyRuntime)
fly_test_program(test-simulator-device SOURCES simulator.c LINKS Fly FlyMlir)
set_target_properties(test-simulator-device PROPERTIES LINKER_LANGUAGE CXX)
