fly_library(FlyCAPI
  SOURCES Algebra.c AtomTypes.c Compile.c Driver.c LayoutTypes.c Registration.c Reporter.c
          Plugin.cpp Source.c TypeSupport.c
          Arguments.c Header.c HostCode.c Lifetime.c LineTables.c Program.c Signature.c
  LINKS FlyTransforms FlyTarget FlyDevices)

# libFly.so and libFly.a hold the objects of every folder above, and link what those link.
get_property(parts GLOBAL PROPERTY FLY_LIBRARIES)
foreach(part IN LISTS parts)
  list(APPEND objects $<TARGET_OBJECTS:${part}>)
  get_target_property(links ${part} LINK_LIBRARIES)
  list(APPEND dependencies ${links})
endforeach()
list(REMOVE_ITEM dependencies ${parts} FlyOptions)
list(REMOVE_DUPLICATES dependencies)

add_library(Fly SHARED ${objects})
target_link_libraries(Fly PRIVATE FlyOptions ${dependencies} INTERFACE FlyMlir)
target_link_options(Fly PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(Fly PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

add_library(FlyStatic STATIC ${objects})
target_link_libraries(FlyStatic PRIVATE $<BUILD_INTERFACE:FlyOptions> PUBLIC ${dependencies})
set_target_properties(FlyStatic PROPERTIES OUTPUT_NAME Fly)

set_target_properties(Fly FlyStatic PROPERTIES LINKER_LANGUAGE CXX)
fly_public_library(Fly Fly)
fly_public_library(FlyStatic Static)
