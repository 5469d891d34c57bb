fly_test_program(time-lowering SOURCES time_lowering.c LINKS FlyCAPI)
