flow_program(flow_mcp_mock flow_base)
target_compile_options(flow_mcp_mock PRIVATE -O0)
add_dependencies(flow_mcp_tests flow_mcp_mock)
