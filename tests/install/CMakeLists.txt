# Not under the sanitizers, whose builds are never installed.
if(TARGET flow_installables)
  add_executable(flow_install_tests install_test.cpp)
  flow_warnings(flow_install_tests)
  target_compile_options(flow_install_tests PRIVATE -O0)
  target_link_libraries(flow_install_tests PRIVATE flow_test_main flow_test_serving)
  add_dependencies(flow_install_tests flow_installables)
  flow_test(install/install_test flow_install_tests)
endif()
