// Says what a syntax error is in the user's words, not the grammar's.
#pragma once

#include <string>

#include "compiler/source/diagnostics.h"
#include "compiler/syntax/tokens.h"

namespace flow::syntax {

std::string expectation(antlr4::Parser& parser, const antlr4::misc::IntervalSet& expected);

/// For an error met while looking ahead, where the parser cannot say what it wanted.
std::string expectation_after(const Tokens& tokens, const Token& found,
                              const ParserRuleContext& rule);

/// `ran_out` says that `found` is the end of the file or begins the next declaration.
void report_syntax_error(const Tokens& tokens, Diagnostics& diagnostics,
                         const ParserRuleContext& rule, const Token& found,
                         const std::string& expected, bool ran_out);

}  // namespace flow::syntax
