flow_library(server_mcp PUBLIC flow_server)
target_compile_definitions(flow_server_mcp PRIVATE FLOW_VERSION="${PROJECT_VERSION}")
