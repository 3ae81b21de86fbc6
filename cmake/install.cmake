# What is installed beside the programs. Nothing goes outside the prefix: the
# packages add /etc/jobpulse.

# Completes docs/man/PAGE from the programs' help and the table of keys.
add_executable(make-manual packaging/manual/main.c packaging/manual/roff.c)
target_link_libraries(make-manual PRIVATE common)
set_target_properties(make-manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                             ${CMAKE_BINARY_DIR}/man)
foreach(page jobpulse.1 jobpulse.yaml.5 jobpulse-agent.8 jobpulsed.8)
  set(output ${CMAKE_BINARY_DIR}/man/${page})
  add_custom_command(
    OUTPUT ${output}
    COMMAND make-manual ${CMAKE_SOURCE_DIR}/docs/man/${page} ${output}
    WORKING_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
    DEPENDS docs/man/${page} make-manual jobpulse jobpulse-agent jobpulsed)
  list(APPEND manuals ${output})
  string(REGEX MATCH ".$" section ${page})
  install(FILES ${output} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
endforeach()
add_custom_target(manuals ALL DEPENDS ${manuals})
foreach(part jobpulse-worker jobpulse-pmix)
  if(TARGET ${part})
    file(WRITE ${CMAKE_BINARY_DIR}/man/${part}.8 ".so man8/jobpulse-agent.8\n")
    install(FILES ${CMAKE_BINARY_DIR}/man/${part}.8
            DESTINATION ${CMAKE_INSTALL_MANDIR}/man8)
  endif()
endforeach()

# The units name the programs by their paths, and "cmake --install --prefix"
# may yet change those.
foreach(unit jobpulse-agent.service jobpulsed.service)
  install(CODE "
    get_filename_component(prefix \"\${CMAKE_INSTALL_PREFIX}/\" ABSOLUTE)
    get_filename_component(BIN \"${CMAKE_INSTALL_BINDIR}\" ABSOLUTE
                           BASE_DIR \"\${prefix}\")
    configure_file(\"${CMAKE_SOURCE_DIR}/packaging/systemd/${unit}.in\"
                   \"${CMAKE_BINARY_DIR}/${unit}\" @ONLY)")
  install(FILES ${CMAKE_BINARY_DIR}/${unit} DESTINATION lib/systemd/system)
endforeach()
install(FILES packaging/systemd/jobpulse.conf DESTINATION lib/sysusers.d)

# Where each shell looks by itself. Debian's zsh has a directory of its own,
# which packaging/debian/rules sees to.
install(FILES packaging/completion/jobpulse.bash RENAME jobpulse
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES packaging/completion/jobpulse.zsh RENAME _jobpulse
        DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES packaging/completion/jobpulse.fish
        DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)

# What applications report their steps with.
install(FILES include/jobpulse.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES include/jobpulse.f90 include/jobpulse.py
        DESTINATION ${CMAKE_INSTALL_DATADIR}/jobpulse)

# The layout of the source tree, so that the pages' links hold.
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} PATTERN man EXCLUDE)
install(FILES etc/jobpulse.yaml DESTINATION ${CMAKE_INSTALL_DOCDIR}/etc)
install(DIRECTORY etc/prometheus DESTINATION ${CMAKE_INSTALL_DOCDIR}/etc)
install(FILES schema/report.schema.json
        DESTINATION ${CMAKE_INSTALL_DOCDIR}/schema)
install(FILES examples/heat.c DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)

# The schedulers' hooks find the programs from where they lie, so they work from
# the build tree too.
foreach(scheduler slurm pbs lsf)
  foreach(hook prolog epilog)
    set(script ${CMAKE_BINARY_DIR}/libexec/jobpulse/${scheduler}-${hook})
    configure_file(etc/hooks/${scheduler}/${hook} ${script} COPYONLY)
    install(PROGRAMS ${script} DESTINATION libexec/jobpulse)
  endforeach()
endforeach()
set(script ${CMAKE_BINARY_DIR}/libexec/jobpulse/slurm-taskprolog)
configure_file(etc/hooks/slurm/taskprolog ${script} COPYONLY)
install(PROGRAMS ${script} DESTINATION libexec/jobpulse)

# Nothing links to it. `jobpulse run` and the TaskProlog look here, whatever the
# system calls its directory of libraries.
install(TARGETS jobpulse-probe LIBRARY DESTINATION lib/jobpulse)
