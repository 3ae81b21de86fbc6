# The library that is preloaded into ranks. It needs libc alone, so it is never
# built with the sanitizers.
file(GLOB_RECURSE probe_sources CONFIGURE_DEPENDS probe/*.c)
set(probe_exports ${CMAKE_SOURCE_DIR}/probe/exports.map)
add_library(jobpulse-probe MODULE ${probe_sources})
target_compile_options(jobpulse-probe PRIVATE -fno-sanitize=all -fno-plt
                       -fasynchronous-unwind-tables -fno-stack-protector
                       -fno-tree-vectorize)
# In any kind of build, a signal's relay must leave no frame of its own.
set_source_files_properties(probe/last_words/relay.c PROPERTIES
                            COMPILE_OPTIONS -O2)
# Bound at once, so that no call of its own enters the loader later.
target_link_options(jobpulse-probe PRIVATE -fno-sanitize=all
                    -Wl,-z,defs,-z,now,-z,nodelete
                    -Wl,--version-script=${probe_exports})
target_link_libraries(jobpulse-probe PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(jobpulse-probe PROPERTIES
  C_VISIBILITY_PRESET hidden
  LINK_DEPENDS ${probe_exports}
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
