flow_library(transport PUBLIC flow_runtime PRIVATE CURL::libcurl OpenSSL::Crypto PkgConfig::RE2)
