# The runtime refuses code from another generator version, so it is generated here, not committed.
set(generated ${PROJECT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/FlowLexer.cpp ${generated}/FlowLexer.h
         ${generated}/FlowParser.cpp ${generated}/FlowParser.h
  COMMAND ${ANTLR4} -Dlanguage=Cpp -no-listener -no-visitor -Werror -package flow_grammar
          -o ${generated} -lib ${generated} FlowLexer.g4 FlowParser.g4
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS FlowLexer.g4 FlowParser.g4
  COMMENT "Generating the parser")
file(MAKE_DIRECTORY ${generated})

add_library(flow_grammar STATIC ${generated}/FlowLexer.cpp ${generated}/FlowParser.cpp)
target_include_directories(flow_grammar SYSTEM PUBLIC ${generated} ${ANTLR4_INCLUDE_DIR})
# ANTLR 4.7 writes u8"" literals into std::string.
target_compile_options(flow_grammar PRIVATE -fno-char8_t -w)
target_link_libraries(flow_grammar PUBLIC antlr4_static)
