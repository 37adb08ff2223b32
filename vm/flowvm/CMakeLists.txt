flow_program(flowvm flow_cli flow_operations flow_emit)
