// CSV and TSV.
#pragma once

#include <memory>
#include <optional>

#include "vm/tables/decoder.h"
#include "vm/tables/rows.h"

namespace flow::tables {

/// What a first line such as `sep=;` names. Spreadsheets do not count that line as a row.
std::optional<char> declared_delimiter(std::string_view head);

std::unique_ptr<Rows> delimited_rows(Decoder& text, char delimiter);

}  // namespace flow::tables
