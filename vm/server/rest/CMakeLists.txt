flow_library(rest PUBLIC flow_server)
