fly_library(FlyAtoms SOURCES Chip.c LINKS FlySupport)
