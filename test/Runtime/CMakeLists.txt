fly_test_program(test-hip SOURCES hip.c LINKS FlyRuntime)
