set(core Cuda.c Device.c Gpu.c Hip.c HostCalls.c TensorMap.c)
fly_library(FlyDevices SOURCES ${core} Image.c Jit.c Simulator.c
  LINKS FlySim FlyTarget ${CMAKE_DL_LIBS})

# libFlyRuntime.a: all that a program needs to run the objects of `fly compile` on a GPU.
add_library(FlyRuntime STATIC ${core} ../Support/Arena.c ../Support/Text.c)
target_link_libraries(FlyRuntime PRIVATE $<BUILD_INTERFACE:FlyOptions> ${CMAKE_DL_LIBS})
fly_public_library(FlyRuntime Runtime)
