flow_library(intake PUBLIC flow_base PRIVATE yaml-cpp)
