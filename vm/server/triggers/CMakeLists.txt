flow_library(triggers PUBLIC flow_rest PRIVATE OpenSSL::Crypto)
