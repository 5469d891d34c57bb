fly_test_program(test-layout-laws SOURCES laws.c LINKS FlyLayout)
fly_test_program(test-run-time-leaves SOURCES run-time-leaves.c LINKS FlyLayout)
fly_test_program(test-symbolic SOURCES symbolic.c LINKS FlyLayout)
