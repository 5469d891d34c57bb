fly_test_program(test-containers SOURCES containers.c LINKS FlySupport)
