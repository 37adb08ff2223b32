flow_library(browser PUBLIC flow_transport PRIVATE flow_models)
