fly_library(FlySupport SOURCES Arena.c Descriptor.c Diagnostic.c Map.c SmallFloat.c Spelling.c Text.c)
