# Every build compiles the targets, so that they cannot fall behind. Only one with libFuzzer's
# instrumentation links them.
add_library(flow_fuzz_support STATIC support.cpp)
flow_warnings(flow_fuzz_support)
target_link_libraries(flow_fuzz_support PUBLIC flow_emit flow_operations)

foreach(name IN ITEMS source bundle pack)
  if(FLOW_SANITIZE MATCHES fuzzer)
    add_executable(fuzz_${name} ${name}.cpp)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${name}.cpp)
    target_compile_options(fuzz_${name} PRIVATE -O0)
  endif()
  flow_warnings(fuzz_${name})
  target_link_libraries(fuzz_${name} PRIVATE flow_fuzz_support flow_test_forgery)
endforeach()
