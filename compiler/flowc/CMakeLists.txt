flow_program(flowc flow_cli flow_emit flow_lsp flow_reports flow_operations flow_mcp)
