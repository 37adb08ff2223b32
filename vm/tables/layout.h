// Finds out how a file holds its table: the format, the delimiter or sheet, and the header.
#pragma once

#include <memory>
#include <optional>

#include "vm/tables/decoder.h"
#include "vm/tables/intake.h"
#include "vm/tables/rows.h"
#include "vm/tables/targets.h"

namespace flow::tables {

class Layout {
 public:
  /// Throws `invalid_input`.
  Layout(const std::string& path, const TableOptions& options, const Targets& targets);
  Layout(const Layout&) = delete;
  Layout& operator=(const Layout&) = delete;
  ~Layout() = default;

  /// The next record: a row below the header that is not empty.
  bool next(Row& row);
  void rewind() { rows_->rewind(); }

  /// Without a header, these are the labels that have been read so far.
  [[nodiscard]] const Names& headings() const { return headings_; }
  [[nodiscard]] bool has_header() const { return header_.number > 0; }
  [[nodiscard]] const Row& header() const { return header_; }

 private:
  void open_text(const std::string& format, const TableOptions& options, const Targets& targets);
  void open_workbook(const TableOptions& options, const Targets& targets);
  void take_header(Row header);

  Spool spool_;
  std::optional<Decoder> text_;
  Names headings_;
  Row header_;
  std::unique_ptr<Rows> rows_;
};

}  // namespace flow::tables
