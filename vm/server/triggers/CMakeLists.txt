flow_library(triggers PUBLIC flow_server)
