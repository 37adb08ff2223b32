flow_program(flowc flow_cli flow_emit flow_operations flow_mcp)
