flow_library(calendar PUBLIC flow_base ${CCTZ_LIBRARY})
