flow_library(bytecode PUBLIC flow_base)
