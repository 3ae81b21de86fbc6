cmake_minimum_required(VERSION 3.16)
project(jobpulse VERSION 0.1.0 LANGUAGES C)

option(JOBPULSE_WERROR "Treat compiler warnings as errors" OFF)
option(JOBPULSE_SANITIZE "Build with ASan and UBSan" OFF)
option(JOBPULSE_TESTS "Build the unit tests and the simulation" OFF)
option(JOBPULSE_FUZZ "Build the fuzzers too, which needs clang" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/generated.cmake)

add_compile_definitions(_GNU_SOURCE JOBPULSE_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wmissing-prototypes)
add_link_options(-Wl,--as-needed)
if(JOBPULSE_WERROR)
  add_compile_options(-Werror)
endif()
if(JOBPULSE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
if(JOBPULSE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
include_directories(${CMAKE_SOURCE_DIR})
include_directories(SYSTEM ${GENERATED_DIR})

# Everything in FOLDER but main.c becomes a library, which tests link too.
function(folder_library folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
  list(FILTER sources EXCLUDE REGEX "/${folder}/main\\.c$")
  list(FILTER sources EXCLUDE REGEX "/agent/[a-z]+/tool/")
  add_library(${folder} STATIC ${sources})
  target_link_libraries(${folder} PUBLIC ${ARGN})
endfunction()

function(program name folder)
  folder_library(${folder} common ${ARGN})
  add_executable(${name} ${folder}/main.c)
  target_link_libraries(${name} PRIVATE ${folder})
  install(TARGETS ${name})
endfunction()

folder_library(common generated m PkgConfig::EVENT PkgConfig::JANSSON
               PkgConfig::OPENSSL PkgConfig::SQLITE PkgConfig::SYSTEMD
               PkgConfig::YAML Threads::Threads m ${CXX_RUNTIME})
program(jobpulse-agent agent PkgConfig::DW PkgConfig::MNL)
program(jobpulsed daemon PkgConfig::CURL)
program(jobpulse cli PkgConfig::NCURSES)

# The agent's workers, which so load neither OpenSSL nor libsystemd.
add_executable(jobpulse-worker agent/worker/tool/main.c)
target_link_libraries(jobpulse-worker PRIVATE agent)
add_dependencies(jobpulse-agent jobpulse-worker)
install(TARGETS jobpulse-worker)

# A part of the agent in a program of its own, which alone loads libpmix.
if(PMIX_FOUND)
  file(GLOB pmix_sources CONFIGURE_DEPENDS agent/pmix/tool/*.c)
  add_executable(jobpulse-pmix ${pmix_sources})
  target_link_libraries(jobpulse-pmix PRIVATE agent PkgConfig::PMIX)
  set_target_properties(jobpulse-pmix PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS jobpulse-pmix)
endif()

include(cmake/assets.cmake)
target_link_libraries(daemon PUBLIC assets PkgConfig::EVENT_HTTP)
target_link_libraries(cli PUBLIC assets)

include(cmake/probe.cmake)
include(cmake/install.cmake)

if(JOBPULSE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
