flow_library(cli PUBLIC flow_base PRIVATE CLI11::CLI11)
