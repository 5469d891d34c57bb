fly_test_program(sim-run SOURCES Inputs/sim-run.c LINKS FlySim)
fly_test_program(small-float SOURCES Inputs/small-float.c LINKS FlySupport)
fly_test_program(test-sim-interface SOURCES interface.c LINKS FlySim)
