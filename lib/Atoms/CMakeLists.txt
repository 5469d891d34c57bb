fly_library(FlyAtoms SOURCES Chip.c Copy.c Families.c Mma.c Number.c Syntax.c TensorMap.c
  LINKS FlyLayout)
