flow_library(base
  PUBLIC fmt::fmt
  PRIVATE llvm_adt OpenSSL::Crypto nlohmann_json::nlohmann_json PkgConfig::RE2 PkgConfig::UTF8PROC
          ${DECIMAL_LIBRARY})
