# The programs of `./dev bench million` and `./dev bench database`.
foreach(name million database)
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/${name}/*.c)
  add_executable(bench_${name} ${sources})
  target_link_libraries(bench_${name} PRIVATE daemon PkgConfig::CMOCKA)
endforeach()

# It checks its diagnosis, so a small world makes a test of each layout.
foreach(layout block round-robin shuffled)
  foreach(hang stuck scattered ring absent mismatch)
    add_test(NAME layout_${layout}_${hang}
             COMMAND bench_million ${layout} ${hang} 20)
  endforeach()
endforeach()
