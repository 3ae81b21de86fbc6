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

# The SQL migrations, as an array of strings in the order of their names.
file(GLOB migrations CONFIGURE_DEPENDS ${CMAKE_SOURCE_DIR}/schema/*.sql)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${migrations})
set(strings "")
foreach(migration ${migrations})
  file(READ ${migration} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND strings "    \"${bytes}\",\n")
endforeach()
file(GENERATE OUTPUT ${GENERATED_DIR}/migrations.c CONTENT
     "const char *const database_migrations[] = {\n${strings}    0,\n};\n")
list(APPEND generated_sources ${GENERATED_DIR}/migrations.c)

# The shells' completion scripts, each as a string named after its shell.
set(strings "")
foreach(shell bash zsh fish)
  set(script ${CMAKE_SOURCE_DIR}/packaging/completion/jobpulse.${shell})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
  file(READ ${script} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND strings "const char completion_${shell}[] = \"${bytes}\";\n")
endforeach()
file(GENERATE OUTPUT ${GENERATED_DIR}/completion.c CONTENT "${strings}")
list(APPEND generated_sources ${GENERATED_DIR}/completion.c)

add_library(generated STATIC ${generated_sources})
target_link_libraries(generated PUBLIC PkgConfig::PROTOBUF_C)
