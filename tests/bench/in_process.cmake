# The programs of `./dev bench million` and `./dev bench database`.
foreach(name million database)
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/${name}/*.c)
  add_executable(bench_${name} ${sources})
  target_link_libraries(bench_${name} PRIVATE daemon PkgConfig::CMOCKA)
endforeach()
