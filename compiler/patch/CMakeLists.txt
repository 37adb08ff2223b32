flow_library(patch PUBLIC flow_bytecode PRIVATE flow_syntax)
