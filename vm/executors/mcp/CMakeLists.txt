flow_library(mcp PUBLIC flow_transport PRIVATE OpenSSL::Crypto)
target_compile_definitions(flow_mcp PRIVATE FLOW_VERSION="${PROJECT_VERSION}")
