#include "io/table.hpp"

#include <glib.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.hpp"

namespace spi {
namespace {

using Cells = std::vector<std::string>;

bool starts_like_number(std::string_view text) {
  const auto first = text.find_first_not_of(" \t\"+-.");
  return first != std::string_view::npos && g_ascii_isdigit(text[first]);
}

char separator_of(const std::vector<std::string_view>& lines) {
  std::vector<std::string_view> numeric;
  std::ranges::copy_if(lines, std::back_inserter(numeric), starts_like_number);
  const auto line = numeric.empty() ? "" : trim(numeric[numeric.size() / 2]);
  for (const char separator : {';', '\t'}) {
    if (line.find(separator) != std::string_view::npos) return separator;
  }
  // In "400,5 0,25" the commas are decimal: a space stands between two digits.
  for (std::size_t at = 1; at + 1 < line.size(); ++at) {
    if (line[at] == ' ' && g_ascii_isdigit(line[at - 1]) && !trim(line.substr(at)).starts_with(',')) return ' ';
  }
  return ',';
}

Cells cells_of(std::string_view line, char separator) {
  Cells cells(1);
  bool quoted = false;
  for (const char letter : line) {
    if (letter == '"') {
      quoted = !quoted;
    } else if (letter == separator && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += letter;
    }
  }
  for (auto& cell : cells) cell = std::string(trim(cell));
  if (separator == ' ') std::erase(cells, "");
  return cells;
}

class TableParser {
 public:
  TableParser(const Path& path, char separator) : path_(path.string()), separator_(separator) {}

  void add(std::string_view text, std::size_t line) {
    auto cells = cells_of(text, separator_);
    const auto written = cells.size();
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    if (cells.empty()) return;
    const bool started = !table_.columns.empty();
    if (!number_in(cells.front())) {
      if (!started) {
        titles_.push_back(cells);
        title_line_ = line;
      }
      if (started && footer_line_ == 0 && !trim(text).starts_with('#')) footer_line_ = line;
      return;
    }
    if (footer_line_ != 0) fail(footer_line_, "this line stands between rows of numbers. Delete or correct it.");
    if (!started && follows_broken_row(cells.size())) {
      fail(title_line_, cat('"', titles_.back().front(), "\" is not a number. Correct or delete this row."));
    }
    if (!started)
      table_.columns.resize(std::max(cells.size(), titles_.empty() ? 0 : std::min(written, titles_.back().size())));
    if (cells.size() > table_.columns.size() || written < table_.columns.size()) {
      fail(line, cat("this row has ", written, " cells, but the first has ", table_.columns.size(), "."));
    }
    cells.resize(table_.columns.size());
    for (std::size_t column = 0; column < cells.size(); ++column)
      table_.columns[column].push_back(value_of(cells[column], line, column));
  }

  Table finish() {
    if (table_.columns.empty()) throw Error(Fault::reading, path_, " holds no rows of numbers.");
    if (!grouped_.empty() && (decimal_point_ || separator_ == ',') && !decimal_comma_) {
      throw Error(Fault::reading, path_, ": \"", grouped_,
                  "\" may hold a decimal comma or a thousands separator. Save the file without thousands separators.");
    }
    if (decimal_point_ && decimal_comma_) {
      throw Error(
          Fault::reading, path_,
          " has both decimal points and decimal commas. Save it with one kind, and without thousands separators.");
    }
    // A row of units may follow the names.
    const auto columns = table_.columns.size();
    table_.names.resize(columns);
    for (auto title = titles_.rbegin();
         title != titles_.rend() && title - titles_.rbegin() < 2 && title->size() == columns; ++title) {
      for (std::size_t column = 0; column < columns; ++column) {
        table_.names[column] = trim(cat(lower((*title)[column]), " ", table_.names[column]));
      }
    }
    drop_remarks();
    return std::move(table_);
  }

 private:
  /// A column of words alone holds remarks. A word among numbers is a mistake.
  void drop_remarks() {
    for (const auto& [column, word] : first_words_) {
      if (!std::ranges::all_of(table_.columns[column], [](double value) { return std::isnan(value); }))
        refuse_cell(word.cell, word.line);
      table_.columns.erase(table_.columns.begin() + column);
      table_.names.erase(table_.names.begin() + column);
    }
  }

  static std::optional<double> number_in(std::string cell) {
    std::ranges::replace(cell, ',', '.');
    return parse_number(cell);
  }

  /// Numbers may name columns, but a line of them under the names is a row whose first cell is wrong.
  bool follows_broken_row(std::size_t columns) const {
    if (titles_.size() < 2 || columns < 2 || titles_.back().size() != columns || titles_.rbegin()[1].size() != columns)
      return false;
    const auto numeric = [](const Cells& cells) { return std::all_of(cells.begin() + 1, cells.end(), number_in); };
    return numeric(titles_.back()) && !numeric(titles_.rbegin()[1]);
  }

  double value_of(const std::string& cell, std::size_t line, std::size_t column) {
    const auto number = number_in(cell);
    if (!number) {
      const auto word = lower(cell);
      if (word.empty() || word == "na" || word == "n/a" || word == "#n/a") return NAN;
      if (starts_like_number(cell) || cell.starts_with('#')) refuse_cell(cell, line);
      first_words_.try_emplace(static_cast<std::ptrdiff_t>(column), Word{cell, line});
      return NAN;
    }
    decimal_point_ = decimal_point_ || cell.find('.') != std::string::npos;
    if (const auto comma = cell.find(','); comma != std::string::npos) {
      const bool may_be_grouped = cell.size() - comma == 4 && std::abs(*number) >= 1 && std::abs(*number) < 1000;
      if (may_be_grouped) grouped_ = cell;
      decimal_comma_ = decimal_comma_ || !may_be_grouped;
    }
    return *number;
  }

  [[noreturn]] void refuse_cell(const std::string& cell, std::size_t line) const {
    fail(line, cat('"', cell, "\" is not a number. Write plain numbers, without units or thousands separators."));
  }

  [[noreturn]] void fail(std::size_t line, std::string_view cause) const {
    throw Error(Fault::reading, path_, ":", line, ": ", cause);
  }

  std::string path_;
  char separator_;
  Table table_;
  std::vector<Cells> titles_;
  std::size_t title_line_ = 0;
  std::size_t footer_line_ = 0;
  bool decimal_point_ = false;
  bool decimal_comma_ = false;
  std::string grouped_;  // a cell such as 1,234

  struct Word {
    std::string cell;
    std::size_t line;
  };
  std::map<std::ptrdiff_t, Word, std::greater<>> first_words_;  // by column, from the right
};

}  // namespace

Table read_table(const Path& path) {
  const auto text = read_text(path);
  const auto lines = lines_of(text);
  TableParser parser(path, separator_of(lines));
  for (std::size_t line = 0; line < lines.size(); ++line) parser.add(lines[line], line + 1);
  return parser.finish();
}

}  // namespace spi
