# Many agents in one process, for scale.sh.
file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/scale/load/*.c)
add_executable(load ${sources})
target_link_libraries(load PRIVATE common)

# The benchmark at a small size. It fails on wrong results, never on slow ones.
set(scale ${CMAKE_CURRENT_LIST_DIR}/scale.sh ${CMAKE_BINARY_DIR})
add_test(NAME scale_cluster
         COMMAND ${scale} --only query restart --nodes 30 --queries 1
                 --outages 0)
add_test(NAME scale_hang
         COMMAND ${scale} --only round-robin --hang-nodes 5
                 --set detect.blocked_after=1s)
