add_library(flow_test_models STATIC mock_provider.cpp request_rules.cpp schema_rules.cpp)
flow_warnings(flow_test_models)
target_compile_options(flow_test_models PRIVATE -O0)
target_link_libraries(flow_test_models PUBLIC flow_test_http)
