// Text as people type it: what to overlook when two spellings are compared.
#pragma once

#include <string>
#include <string_view>

namespace flow::tables {

/// Without white space at either end, non-breaking and zero-width spaces included.
std::string_view strip(std::string_view text);
/// In one letter case, with compatible characters, such as wide digits or odd spaces, made plain.
std::string fold(std::string_view text);
/// The folded letters and digits of a name: "Tax-ID" and "tax_id" have one key.
std::string name_key(std::string_view name);
/// Removes `prefix`, if the text begins with it.
bool skip_prefix(std::string_view& text, std::string_view prefix);
bool skip_suffix(std::string_view& text, std::string_view suffix);

inline bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
bool is_digits(std::string_view text);
/// The number that the text begins with, or 0.
int to_int(std::string_view digits);

}  // namespace flow::tables
