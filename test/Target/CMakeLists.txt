fly_test_program(target-driver SOURCES Inputs/target-driver.c LINKS FlyTarget)
fly_test_program(test-intrinsic-table SOURCES intrinsic-table.c LINKS FlyTarget)
