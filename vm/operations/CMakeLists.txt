flow_library(operations PUBLIC flow_runtime flow_intake)
