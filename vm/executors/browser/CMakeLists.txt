flow_library(browser PUBLIC flow_transport PRIVATE flow_models)

# The script that runs in each frame is compiled in, as a string literal.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.js)
file(READ page.js script)
file(CONFIGURE OUTPUT page_script.inc CONTENT "R\"script(@script@)script\"\n" @ONLY)
target_include_directories(flow_browser PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
