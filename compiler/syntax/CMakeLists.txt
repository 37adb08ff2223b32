flow_library(syntax PUBLIC flow_source llvm_adt PRIVATE flow_grammar)
