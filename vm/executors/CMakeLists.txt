add_subdirectory(transport)
add_subdirectory(http)

flow_library(executors PUBLIC flow_runtime PRIVATE flow_http)
