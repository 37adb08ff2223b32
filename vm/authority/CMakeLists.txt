flow_library(authority PUBLIC flow_bytecode)
