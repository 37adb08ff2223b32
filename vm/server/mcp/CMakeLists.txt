flow_library(server_mcp PUBLIC flow_server)
