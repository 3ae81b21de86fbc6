# The library of dashboard/'s files, as common/assets.h declares them. The build
# runs this same file as a script to write its source.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  file(GLOB_RECURSE asset_files CONFIGURE_DEPENDS dashboard/*)
  list(FILTER asset_files INCLUDE REGEX "/[^./][^/]*\\.(html|css|js|svg|png)$")
  file(GENERATE OUTPUT ${GENERATED_DIR}/assets.list CONTENT "${asset_files}")
  add_custom_command(
    OUTPUT ${GENERATED_DIR}/assets.c
    COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_SOURCE_DIR}/dashboard
            -DGENERATED_DIR=${GENERATED_DIR} -P ${CMAKE_CURRENT_LIST_FILE}
    DEPENDS ${asset_files} ${GENERATED_DIR}/assets.list
            ${CMAKE_CURRENT_LIST_FILE})
  add_library(assets STATIC ${GENERATED_DIR}/assets.c)
  return()
endif()

set(type.html "text/html; charset=utf-8")
set(type.css "text/css; charset=utf-8")
set(type.js "text/javascript; charset=utf-8")
set(type.svg "image/svg+xml")
set(type.png "image/png")

file(READ ${GENERATED_DIR}/assets.list files)
set(rows "")
foreach(path ${files})
  file(RELATIVE_PATH name ${ROOT} ${path})
  get_filename_component(extension ${path} LAST_EXT)
  file(SIZE ${path} size)
  file(SHA256 ${path} digest)
  string(SUBSTRING ${digest} 0 24 digest)
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND rows "    {\"${name}\", \"${type${extension}}\", "
                     "\"${digest}\", ${size},\n     \"${bytes}\"},\n")
endforeach()
file(WRITE ${GENERATED_DIR}/assets.c
     "#include \"common/assets.h\"\n\n"
     "const struct asset assets[] = {\n${rows}    {0},\n};\n")
