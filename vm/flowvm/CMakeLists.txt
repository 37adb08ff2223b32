flow_program(flowvm flow_cli flow_repair flow_executors flow_emit)
