# As a host would: with libFly.so or libFly.a, and MLIR's own C API.
fly_test_program(test-capi-types SOURCES types.c LINKS Fly)
fly_test_program(test-capi-compile SOURCES compile.c LINKS Fly)
fly_test_program(test-capi-compile-static SOURCES compile.c LINKS FlyStatic)
