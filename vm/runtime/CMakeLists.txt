flow_library(runtime PUBLIC flow_store)
