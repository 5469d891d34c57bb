cmake_minimum_required(VERSION 3.25)
project(FlyEmbedding LANGUAGES C CXX)

find_package(Fly 0.1 REQUIRED)

add_executable(build-kernel build-kernel.c)
target_link_libraries(build-kernel PRIVATE Fly::Fly)

add_executable(toy-compiler toy-compiler.cpp)
target_link_libraries(toy-compiler PRIVATE Fly::Fly)
target_compile_features(toy-compiler PRIVATE cxx_std_17)
