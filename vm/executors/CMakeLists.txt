add_subdirectory(transport)
add_subdirectory(http)
add_subdirectory(mcp)
add_subdirectory(models)
add_subdirectory(browser)

flow_library(executors PUBLIC flow_runtime PRIVATE flow_browser flow_http flow_mcp flow_models)
