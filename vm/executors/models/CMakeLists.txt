flow_library(models PUBLIC flow_transport)
