flow_library(rest PUBLIC flow_server flow_repair)
