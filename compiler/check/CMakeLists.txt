flow_library(check PUBLIC flow_syntax PRIVATE flow_stdlib)
