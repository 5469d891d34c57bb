add_subdirectory(Support)
add_subdirectory(Layout)
add_subdirectory(Atoms)
add_subdirectory(Target)
