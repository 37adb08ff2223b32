flow_library(repair PUBLIC flow_governance)
