flow_library(tables PUBLIC flow_base PRIVATE PkgConfig::UTF8PROC)
