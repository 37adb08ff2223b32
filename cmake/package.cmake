# The Debian package: what install.cmake lists, and the service of deploy/.
install(FILES deploy/flowvm.service DESTINATION lib/systemd/system COMPONENT debian EXCLUDE_FROM_ALL)
install(FILES deploy/flow.yaml DESTINATION /etc/flowvm COMPONENT debian EXCLUDE_FROM_ALL)
install(FILES deploy/environment DESTINATION /etc/flowvm PERMISSIONS OWNER_READ OWNER_WRITE
  COMPONENT debian EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS
  ${PROJECT_BINARY_DIR} ${PROJECT_NAME} Unspecified /
  ${PROJECT_BINARY_DIR} ${PROJECT_NAME} debian /)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/package)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The flowvm authors")
set(CPACK_PACKAGE_DESCRIPTION "\
The compiler, flowc, proves what a flow can do and the most that it can cost.
The VM, flowvm, runs it durably, and serves REST, MCP and a web console.")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# For HTTPS, for the service's user, and for schedules.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, passwd, tzdata")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "chromium, chromium-sandbox")
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA CONFIGURE_DEPENDS deploy/debian/*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
