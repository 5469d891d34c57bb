fly_test_program(test-hip SOURCES hip.c LINKS FlyRuntime)
fly_test_program(test-simulator-device SOURCES simulator.c LINKS Fly FlyMlir)
set_target_properties(test-simulator-device PROPERTIES LINKER_LANGUAGE CXX)
