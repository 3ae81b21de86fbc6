# Many agents in one process, for scale.sh.
file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/scale/load/*.c)
add_executable(load ${sources})
target_link_libraries(load PRIVATE common)
