configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

# A folder with test programs declares them in its own CMakeLists.txt.
file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS folders)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
