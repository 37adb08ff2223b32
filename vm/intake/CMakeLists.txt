flow_library(intake PUBLIC flow_bytecode PRIVATE yaml-cpp)
