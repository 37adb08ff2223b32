flow_library(check PUBLIC flow_syntax PRIVATE flow_calendar flow_stdlib)
