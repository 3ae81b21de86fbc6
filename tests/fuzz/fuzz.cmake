# The fuzzers. Each is fuzz/NAME in the build directory, beside NAME.flags, the
# arguments with which both its test and `./dev fuzz` run it.
set(fuzz_source ${CMAKE_CURRENT_LIST_DIR})
set(fuzz_dir ${CMAKE_BINARY_DIR}/fuzz)
set(protoc ${PROTOC_C} -I${CMAKE_SOURCE_DIR}/schema -I${fuzz_source})

# Without the option they are only compiled for clang-tidy's sake, on demand.
if(NOT JOBPULSE_FUZZ)
  set(fuzz_exclusion EXCLUDE_FROM_ALL)
endif()

add_custom_command(
  OUTPUT ${GENERATED_DIR}/inputs.pb-c.c ${GENERATED_DIR}/inputs.pb-c.h
  COMMAND ${protoc} --c_out=${GENERATED_DIR} inputs.proto
  DEPENDS ${fuzz_source}/inputs.proto)
add_library(fuzz_inputs STATIC ${fuzz_exclusion} ${GENERATED_DIR}/inputs.pb-c.c)
target_link_libraries(fuzz_inputs PUBLIC generated)

add_library(fuzz_basics OBJECT ${fuzz_exclusion} ${fuzz_source}/lib/check.c
            ${fuzz_source}/lib/questions.c ${fuzz_source}/lib/surroundings.c)
add_library(fuzz_mutate OBJECT ${fuzz_exclusion} ${fuzz_source}/lib/mutate.c)
foreach(library fuzz_basics fuzz_mutate)
  target_link_libraries(${library} PUBLIC common)
  target_compile_options(${library} PRIVATE -fno-sanitize=fuzzer-no-link)
endforeach()

# Turns seeds in protobuf's text format into messages of that type.
function(encode_seeds name type)
  file(MAKE_DIRECTORY ${fuzz_dir}/${name}.seeds)
  foreach(seed ${ARGN})
    get_filename_component(stem ${seed} NAME_WE)
    set(output ${fuzz_dir}/${name}.seeds/${stem})
    add_custom_command(
      OUTPUT ${output}
      COMMAND ${protoc} --encode=fuzz.${type} inputs.proto <${seed} >${output}
      DEPENDS ${seed} ${fuzz_source}/inputs.proto ${protos})
    list(APPEND outputs ${output})
  endforeach()
  set(seeds ${outputs} PARENT_SCOPE)
endfunction()

# RUNS is for its test. TYPE is a message of inputs.proto. The linker sends calls
# of the functions in WRAP to the fuzzer's own.
function(fuzzer name library)
  cmake_parse_arguments(arg "" "RUNS;MAX_BYTES;TYPE" "WRAP;SEEDS" ${ARGN})
  file(GLOB seeds CONFIGURE_DEPENDS ${fuzz_source}/seeds/${name}/*)
  add_executable(fuzz_${name} ${fuzz_exclusion} ${fuzz_source}/${name}.c)
  set_target_properties(fuzz_${name} PROPERTIES OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY ${fuzz_dir})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_basics ${library})
  list(APPEND arg_WRAP clock_now_ms clock_wall_ms evutil_secure_rng_get_bytes)
  list(TRANSFORM arg_WRAP PREPEND -Wl,--wrap=)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer ${arg_WRAP})
  if(arg_TYPE)
    encode_seeds(${name} ${arg_TYPE} ${seeds})
    target_sources(fuzz_${name} PRIVATE ${seeds})
    target_link_libraries(fuzz_${name} PRIVATE fuzz_mutate fuzz_inputs)
  endif()
  if(NOT JOBPULSE_FUZZ)
    return()
  endif()
  string(JOIN , seeds ${seeds} ${arg_SEEDS})
  set(flags -seed_inputs=${seeds} -dict=${fuzz_source}/words/${name}.dict
            -max_len=${arg_MAX_BYTES} -timeout=20 -rss_limit_mb=1500
            -malloc_limit_mb=256 -len_control=20
            -artifact_prefix=${fuzz_dir}/${name}-)
  string(JOIN "\n" lines ${flags} "")
  file(WRITE ${fuzz_dir}/${name}.flags "${lines}")
  add_test(NAME fuzz_${name}
           COMMAND fuzz_${name} ${flags} -seed=1 -runs=${arg_RUNS} -verbosity=0)
endfunction()

# The sample configuration with each of its settings in force.
set(sample ${CMAKE_SOURCE_DIR}/etc/jobpulse.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sample})
file(READ ${sample} settings)
string(REGEX REPLACE " *# [^\n]*\n" "" settings "${settings}")
string(REGEX REPLACE "#([a-z_]+: )" "\\1" settings "${settings}")
file(WRITE ${fuzz_dir}/config.seeds/sample.yaml "${settings}")
file(GLOB_RECURSE traces CONFIGURE_DEPENDS
     ${CMAKE_SOURCE_DIR}/tests/e2e/traces/*.txt)

fuzzer(wire daemon RUNS 300 MAX_BYTES 16384 TYPE Wire)
fuzzer(worker agent RUNS 1000 MAX_BYTES 16384 TYPE Worker WRAP worker_ask)
fuzzer(probe agent RUNS 1000 MAX_BYTES 8192 TYPE Probe)
fuzzer(proc agent RUNS 2000 MAX_BYTES 20000
       WRAP open openat fopen stat readlinkat)
fuzzer(ranks common RUNS 3000 MAX_BYTES 1024)
fuzzer(config common RUNS 800 MAX_BYTES 8192
       SEEDS ${sample} ${fuzz_dir}/config.seeds/sample.yaml)
fuzzer(traces cli RUNS 300 MAX_BYTES 20000 SEEDS ${traces})
