pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)

# unit/FOLDER/test_NAME.c tests a module of FOLDER and links its library.
foreach(folder common agent daemon cli)
  file(GLOB sources CONFIGURE_DEPENDS unit/${folder}/test_*.c)
  foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${folder}_${name} ${source})
    target_link_libraries(${folder}_${name} PRIVATE ${folder} PkgConfig::CMOCKA)
    target_compile_definitions(${folder}_${name} PRIVATE
                               BUILD_DIR="${CMAKE_BINARY_DIR}"
                               SOURCE_DIR="${CMAKE_SOURCE_DIR}")
    add_test(NAME ${folder}_${name} COMMAND ${folder}_${name})
  endforeach()
endforeach()

file(GLOB parts CONFIGURE_DEPENDS */*.cmake)
foreach(part ${parts})
  include(${part})
endforeach()
