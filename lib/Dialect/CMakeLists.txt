fly_library(FlyDialect
  SOURCES Ops.cpp Dialect.cpp ExplicitModuleHandler.cpp ExplicitModule.c
          Bridge.c CopyRules.c GemmRules.c LayoutRules.c MemoryRules.c Ops.c
          TiledRules.c TypeText.c Value.c Verify.c
  LINKS FlyAtoms FlyMlir)
add_dependencies(FlyDialect FlyGenerated)
