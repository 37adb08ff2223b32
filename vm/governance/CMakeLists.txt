flow_library(governance PUBLIC flow_operations)
