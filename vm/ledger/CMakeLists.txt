flow_library(ledger PUBLIC flow_core PRIVATE OpenSSL::Crypto PkgConfig::SODIUM)
