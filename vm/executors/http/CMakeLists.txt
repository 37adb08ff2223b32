flow_library(http PUBLIC flow_transport)
