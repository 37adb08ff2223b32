flow_library(core PUBLIC flow_bytecode)
