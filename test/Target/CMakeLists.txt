fly_test_program(target-driver SOURCES Inputs/target-driver.c LINKS FlyTarget)
fly_test_program(test-intrinsic-table SOURCES intrinsic-table.c LINKS FlyTarget)
fly_test_program(test-target-threads SOURCES threads.c LINKS FlyTarget)

set(device_library ${PROJECT_SOURCE_DIR}/lib/Target/Device/Library.c)
fly_test_program(test-device-library SOURCES device-library.c ${device_library})
set_source_files_properties(${device_library} PROPERTIES
  COMPILE_OPTIONS "-ffp-contract=off;-Wno-missing-prototypes")
