flow_library(ledger PUBLIC flow_core)
