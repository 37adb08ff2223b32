find_package(Threads REQUIRED)

flow_program(flow_simulate flow_cli flow_operations flow_emit Threads::Threads)

flow_test(crash/simulate flow_simulate --histories 400 --sample 10 --demand-coverage)
