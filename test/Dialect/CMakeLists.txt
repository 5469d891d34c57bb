fly_test_program(infer-types SOURCES Inputs/infer-types.c LINKS FlyCAPI)
