find_package(Threads REQUIRED)

flow_program(flow_simulate flow_cli flow_operations flow_emit Threads::Threads)

add_test(NAME crash/simulate COMMAND flow_simulate --histories 400 --sample 10 --demand-coverage)
set_tests_properties(crash/simulate PROPERTIES TIMEOUT 300)
