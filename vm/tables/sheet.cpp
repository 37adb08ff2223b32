#include <utility>

#include "vm/tables/spelling.h"
#include "vm/tables/workbook.h"

namespace flow::tables {
namespace {

/// A cell as the sheet stores it.
struct StoredCell {
  std::size_t column = 0;
  std::string type;
  std::size_t style = 0;
  bool has_formula = false;
  std::string text{};
};

struct StoredRow {
  std::int64_t number = 0;
  std::vector<StoredCell> cells{};
};

/// 1 for "A7", 27 for "AA7", and 0 with no letters.
std::size_t column_number(std::string_view reference) {
  std::size_t number = 0;
  for (const char letter : reference.substr(0, 4)) {
    if (letter < 'A' || letter > 'Z') break;
    number = number * 26 + static_cast<std::size_t>(letter - 'A' + 1);
  }
  return number;
}

class SheetRows : public Rows, private XmlHandler {
 public:
  SheetRows(std::shared_ptr<Workbook> workbook, std::string part)
      : workbook_(std::move(workbook)), part_(std::move(part)) {
    workbook_->package.begin(part_, *this);
  }

  bool next(Row& row) override {
    row.clear();
    while (row.cells.empty()) {
      while (parsed_.empty()) {
        if (!workbook_->package.advance()) return false;
      }
      row.number = parsed_.front().number;
      std::size_t bytes = 0;
      for (auto& stored : parsed_.front().cells) {
        auto cell = read(stored);
        cell.column = stored.column;
        bytes += cell.text.size();
        require_row_fits(row.number, bytes, 0);
        if (!cell.text.empty()) row.cells.push_back(std::move(cell));
      }
      parsed_.pop_front();
    }
    return true;
  }

  void rewind() override {
    parsed_.clear();
    row_ = {};
    text_ = {};
    workbook_->package.begin(part_, *this);
  }

 private:
  void open(const XmlElement& element) override {
    text_.open(element.name);
    if (element.name == "c") {
      const auto given = column_number(element["r"]);
      if (given != 0 && given <= columns_) refuse_workbook("its cells are out of order");
      columns_ = given == 0 ? columns_ + 1 : given;
      require_row_fits(row_.number, 0, columns_);
      cell_ = {columns_ - 1, std::string(element["t"]),
               static_cast<std::size_t>(to_int(element["s"]))};
    } else if (element.name == "f") {
      cell_.has_formula = true;
    } else if (element.name == "row") {
      const auto number = element["r"].empty() ? row_.number + 1 : to_int(element["r"]);
      if (number <= row_.number) refuse_workbook("its rows are out of order");
      row_ = {number};
      columns_ = 0;
    }
  }

  void characters(std::string_view text) override { text_.characters(text); }

  bool close(std::string_view name) override {
    text_.close(name);
    if (name == "c") {
      cell_.text = text_.take();
      if (cell_.has_formula || !cell_.text.empty()) row_.cells.push_back(std::exchange(cell_, {}));
    } else if (name == "row" && !row_.cells.empty()) {
      parsed_.push_back(std::exchange(row_, {row_.number}));
    }
    return name == "row";
  }

  [[nodiscard]] Cell read(StoredCell& stored) const {
    const auto& type = stored.type;
    if (type == "str" || type == "inlineStr" || type == "d")
      return {.text = std::move(stored.text)};
    if (stored.text.empty()) {
      return unreadable(
          "the formula has no saved result; open the workbook in a spreadsheet and save it");
    }
    if (type == "s") return {.text = workbook_->shared_text(stored.text)};
    if (type == "b")
      return {.text = stored.text == "1" || stored.text == "true" ? "TRUE" : "FALSE"};
    if (type == "e") {
      return unreadable("the cell holds the error " + shorten(stored.text));
    }
    const auto& formats = workbook_->formats;
    static const CellFormat kGeneral;
    const auto& format = stored.style < formats.size() ? formats[stored.style] : kGeneral;
    return format.read(stored.text, workbook_->counts_from_1904);
  }

  std::shared_ptr<Workbook> workbook_;
  std::string part_;
  std::deque<StoredRow> parsed_;  // Those of one chunk.
  StoredRow row_;
  StoredCell cell_;
  RichText text_;
  std::size_t columns_ = 0;
};

}  // namespace

std::unique_ptr<Rows> sheet_rows(std::shared_ptr<Workbook> workbook, const Workbook::Sheet& sheet) {
  return std::make_unique<SheetRows>(std::move(workbook), sheet.part);
}

}  // namespace flow::tables
