flow_library(observe PUBLIC flow_server)
