fly_library(FlySupport SOURCES Arena.c Diagnostic.c Map.c SmallFloat.c Spelling.c System.c Text.c)
