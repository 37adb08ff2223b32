flow_library(reports PUBLIC flow_bytecode)

# `flowc explain` reads the manual's own table.
set(page ${PROJECT_SOURCE_DIR}/docs/diagnostics.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} text)
configure_file(diagnostics_page.cpp.in diagnostics_page.cpp @ONLY)
target_sources(flow_reports PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/diagnostics_page.cpp)
