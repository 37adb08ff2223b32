flow_library(triggers PUBLIC flow_server PRIVATE OpenSSL::Crypto)
