flow_library(lsp PUBLIC flow_emit PRIVATE flow_stdlib)
target_compile_definitions(flow_lsp PRIVATE FLOW_VERSION="${PROJECT_VERSION}")
