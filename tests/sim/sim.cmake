# The real detector and diagnosis, against modelled jobs on a virtual clock.
file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
add_executable(simulation ${sources})
target_link_libraries(simulation PRIVATE daemon)
add_test(NAME simulation COMMAND simulation)
