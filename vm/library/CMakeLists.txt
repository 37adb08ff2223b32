flow_library(library PUBLIC flow_runtime PRIVATE PkgConfig::UTF8PROC)
