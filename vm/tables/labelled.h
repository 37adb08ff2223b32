// Formats with no header, in which each value has its own label: JSON Lines and pasted text.
#pragma once

#include <memory>
#include <optional>

#include "vm/tables/decoder.h"
#include "vm/tables/rows.h"

namespace flow::tables {

/// Both add each new label to `labels`, where a cell's column is its place.
std::unique_ptr<Rows> json_rows(Decoder& text, Names& labels);
std::unique_ptr<Rows> pasted_rows(Decoder& text, Names& labels);

/// What comes before the colon of a `label: value` line.
std::optional<std::string_view> label_of(std::string_view line);

}  // namespace flow::tables
