# The library of sources that are generated from schema/.
set(GENERATED_DIR ${CMAKE_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${GENERATED_DIR})

file(GLOB protos CONFIGURE_DEPENDS ${CMAKE_SOURCE_DIR}/schema/*.proto)
foreach(proto ${protos})
  get_filename_component(name ${proto} NAME_WE)
  list(APPEND generated_sources ${GENERATED_DIR}/${name}.pb-c.c
       ${GENERATED_DIR}/${name}.pb-c.h)
endforeach()
add_custom_command(
  OUTPUT ${generated_sources}
  COMMAND ${PROTOC_C} --c_out=${GENERATED_DIR} -I${CMAKE_SOURCE_DIR}/schema
          ${protos}
  DEPENDS ${protos})

add_library(generated STATIC ${generated_sources})
target_link_libraries(generated PUBLIC PkgConfig::PROTOBUF_C)
