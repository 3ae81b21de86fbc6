# A program with the probe's last words linked into it. It is never sanitized,
# since the sanitizers take faults for themselves.
file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_SOURCE_DIR}/probe/last_words.c
     ${CMAKE_SOURCE_DIR}/probe/last_words/*.c
     ${CMAKE_SOURCE_DIR}/probe/memfile.c)
add_executable(mortal ${CMAKE_CURRENT_LIST_DIR}/agent/mortal.c ${sources})
target_compile_options(mortal PRIVATE -O2 -fno-sanitize=all)
target_link_options(mortal PRIVATE -fno-sanitize=all)
target_link_libraries(mortal PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(agent_test_testament mortal)
