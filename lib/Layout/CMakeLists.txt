fly_library(FlyLayout
  SOURCES Compact.c Compose.c Function.c Int.c Inverse.c Layout.c Parse.c Partition.c Print.c
          Symbolic.c Tiling.c Tuple.c TupleArith.c
  LINKS FlySupport)
