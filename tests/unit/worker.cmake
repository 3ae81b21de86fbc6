# The programs that the worker's tests examine. Each needs its own compiler and
# flags, and none of the project's, so they are built by hand.
set(target_sources ${CMAKE_CURRENT_LIST_DIR}/agent/targets)
set(target_dir ${CMAKE_BINARY_DIR}/tests/targets)
file(MAKE_DIRECTORY ${target_dir})
file(GLOB target_files CONFIGURE_DEPENDS ${target_sources}/*)

# NAME COMPILER ARGUMENT... [NEEDS OTHER_NAME...] [THEN COMMAND...]
function(worker_target name compiler)
  cmake_parse_arguments(target "" "" "NEEDS;THEN" ${ARGN})
  list(TRANSFORM target_NEEDS PREPEND ${target_dir}/)
  list(TRANSFORM target_UNPARSED_ARGUMENTS PREPEND ${target_sources}/
       REGEX "\\.(c|cpp|f90)$")
  add_custom_command(
    OUTPUT ${target_dir}/${name}
    COMMAND ${compiler} -o ${name} ${target_UNPARSED_ARGUMENTS} ${target_NEEDS}
    COMMAND ${target_THEN}
    DEPENDS ${target_files} ${target_NEEDS}
    WORKING_DIRECTORY ${target_dir}
    VERBATIM)
  set(target_outputs ${target_outputs} ${target_dir}/${name} PARENT_SCOPE)
endfunction()

worker_target(bare.o gcc -c -O2 -fPIC -fno-asynchronous-unwind-tables
              -fno-unwind-tables bare.c)
set(shapes shapes.c -pthread -ldl NEEDS bare.o)
worker_target(shapes-gcc gcc -O2 -g ${shapes})
worker_target(shapes-gcc-O0 gcc -O0 -g -no-pie ${shapes})
worker_target(shapes-clang clang -O2 -g ${shapes})
worker_target(shapes-clang-O0 clang -O0 -g ${shapes})
worker_target(shapes-stripped gcc -O0 -s ${shapes})
foreach(id sha1 none)
  set(name shapes-split-${id})
  worker_target(${name} gcc -O2 -g -Wl,--build-id=${id} ${shapes}
                THEN objcopy --only-keep-debug ${name} ${name}.debug
                COMMAND objcopy -S --add-gnu-debuglink=${name}.debug ${name})
endforeach()

worker_target(libmpi.so.7.1 gcc -O2 -shared -fPIC mpi.c)
worker_target(rank gcc -O2 -g rank.c NEEDS libmpi.so.7.1)
worker_target(rank-no-plt gcc -O2 -g -fno-plt rank.c NEEDS libmpi.so.7.1)
worker_target(rank-clang clang -O2 -g rank.c NEEDS libmpi.so.7.1)
worker_target(rank-static gcc -O2 -g rank.c mpi.c)
worker_target(solver-gcc g++ -O2 -g solver.cpp)
worker_target(solver-clang clang++ -O2 -g solver.cpp)
worker_target(tide gfortran -O0 -g -fstack-arrays tide.f90)
add_custom_target(worker_targets DEPENDS ${target_outputs})

foreach(test agent_test_unwind agent_test_boundary agent_test_worker)
  target_sources(${test} PRIVATE ${CMAKE_CURRENT_LIST_DIR}/agent/subject.c)
  add_dependencies(${test} worker_targets jobpulse-agent)
endforeach()
add_dependencies(agent_test_probe jobpulse-agent)
