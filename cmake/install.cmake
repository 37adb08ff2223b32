# What `cmake --install` copies. The target flow_installables makes all of it.
include(GNUInstallDirs)

set(share ${PROJECT_BINARY_DIR}/share)
file(MAKE_DIRECTORY ${share})
set(console_script ${PROJECT_BINARY_DIR}/vm/server/console/bundle/main.js)

set(generated ${share}/NOTICES)
add_custom_command(
  OUTPUT ${share}/NOTICES
  COMMAND ${CMAKE_COMMAND} -DCONSOLE_SCRIPT=${console_script} -DOUTPUT=${share}/NOTICES
          -P ${CMAKE_CURRENT_LIST_DIR}/notices.cmake
  DEPENDS flowvm ${CMAKE_CURRENT_LIST_DIR}/notices.cmake
  VERBATIM)

foreach(program flowc flowvm)
  set(stem ${share}/${program})
  set(files ${stem}.1.gz ${stem}.bash ${stem}.zsh ${stem}.fish)
  list(APPEND generated ${files})
  add_custom_command(
    OUTPUT ${files}
    COMMAND ${program} --manpage > ${stem}.1
    COMMAND gzip --force --best --no-name ${stem}.1
    COMMAND ${program} completions bash > ${stem}.bash
    COMMAND ${program} completions zsh > ${stem}.zsh
    COMMAND ${program} completions fish > ${stem}.fish
    DEPENDS ${program}
    VERBATIM)

  install(TARGETS ${program})
  install(FILES ${stem}.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${stem}.bash RENAME ${program}
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  install(FILES ${stem}.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
  # Debian's zsh looks in one folder under /usr/local, and in another under /usr.
  install(FILES ${stem}.zsh RENAME _${program}
    DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions COMPONENT local)
  install(FILES ${stem}.zsh RENAME _${program}
    DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions COMPONENT debian EXCLUDE_FROM_ALL)
endforeach()
add_custom_target(flow_installables ALL DEPENDS ${generated})

install(FILES LICENSE RENAME copyright TYPE DOC)
install(FILES ${share}/NOTICES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# Only the package insists on the console, so that the rest can be installed without Node.
function(flow_without_console level)
  install(CODE "if(NOT EXISTS \"${console_script}\")
    message(${level} \"This flowvm was built without its web console. ./dev package adds it.\")
  endif()" ${ARGN})
endfunction()
flow_without_console(WARNING COMPONENT local)
flow_without_console(FATAL_ERROR COMPONENT debian EXCLUDE_FROM_ALL)
