fly_library(FlyDialect
  SOURCES Ops.cpp Dialect.cpp Generic/Ops.cpp Parse.cpp ExplicitModuleHandler.cpp ExplicitModule.c
          Generic/Attribute.c Generic/Expression.c Generic/Lexer.c Generic/Statement.c Generic/Syntax.c
          Bridge.c CopyRules.c GemmRules.c HopperRules.c LayoutRules.c MemoryRules.c NewerRocdl.c Ops.c
          Source.c TensorMapRules.c TiledRules.c TypeText.c Value.c Verify.c
  LINKS FlyAtoms FlyMlir)
add_dependencies(FlyDialect FlyGenerated)
