flow_library(emit PUBLIC flow_check flow_bytecode PRIVATE flow_patch)
target_compile_definitions(flow_emit PRIVATE FLOW_VERSION="${PROJECT_VERSION}")
