fly_test_program(list-atoms SOURCES Inputs/list-atoms.c LINKS FlyAtoms)
