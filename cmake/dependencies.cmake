# The libraries and tools that the build needs, all from the distribution.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl)
pkg_check_modules(DW REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(EVENT REQUIRED IMPORTED_TARGET libevent_core libevent_openssl)
pkg_check_modules(EVENT_HTTP REQUIRED IMPORTED_TARGET libevent_extra)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(MNL REQUIRED IMPORTED_TARGET libmnl)
pkg_check_modules(NCURSES REQUIRED IMPORTED_TARGET ncursesw)
pkg_check_modules(OPENSSL REQUIRED IMPORTED_TARGET openssl>=1.1.1)
pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(SYSTEMD REQUIRED IMPORTED_TARGET libsystemd)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
# Without it there is no jobpulse-pmix, and the agent goes without.
pkg_check_modules(PMIX IMPORTED_TARGET pmix>=4.2)

find_program(PROTOC_C protoc-c)
if(NOT PROTOC_C)
  message(FATAL_ERROR "protoc-c is missing: install protobuf-c-compiler")
endif()
find_path(UTHASH_INCLUDE_DIR uthash.h)
if(NOT UTHASH_INCLUDE_DIR)
  message(FATAL_ERROR "uthash.h is missing: install uthash-dev")
endif()
include_directories(SYSTEM ${UTHASH_INCLUDE_DIR})

# For its demangler. The archive gives that alone, and spares each process the
# rest of the C++ runtime.
execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libsupc++.a
                OUTPUT_VARIABLE CXX_RUNTIME OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT IS_ABSOLUTE "${CXX_RUNTIME}")
  set(CXX_RUNTIME stdc++)
endif()
