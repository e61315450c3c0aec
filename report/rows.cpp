#include "report/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <vector>

#include "support/csv.hpp"

namespace heapline {
namespace {

struct Grid {
  std::vector<std::string> columns;  // in the order in which they first appear
  std::vector<std::vector<Json>> rows;
};

Grid grid_of(const Json& rows) {
  Grid grid;
  std::map<std::string, std::size_t> places;
  for (const Json& row : rows) {
    std::vector<Json>& cells = grid.rows.emplace_back();
    const Json flat = row.flatten();
    for (const auto& [pointer, value] : flat.items()) {
      if (value.is_null()) continue;
      const auto [place, is_new] = places.emplace(pointer, places.size());
      if (is_new) std::ranges::replace(grid.columns.emplace_back(pointer.substr(1)), '/', '.');
      cells.resize(places.size());
      cells[place->second] = value;
    }
  }
  for (std::vector<Json>& cells : grid.rows) cells.resize(places.size());
  return grid;
}

std::string plain_text(const Json& cell) {
  if (cell.is_null()) return "";
  return cell.is_string() ? cell.get<std::string>() : cell.dump();
}

}  // namespace

std::string csv_of_rows(const Json& rows) {
  Grid grid = grid_of(rows);
  grid.rows.emplace(grid.rows.begin(), grid.columns.begin(), grid.columns.end());
  std::string text;
  for (const std::vector<Json>& cells : grid.rows) {
    std::vector<std::string> fields;
    fields.reserve(cells.size());
    for (const Json& cell : cells) {
      fields.push_back(cell.is_string() ? csv_text(plain_text(cell)) : plain_text(cell));
    }
    text += fmt::format("{}\n", fmt::join(fields, ","));
  }
  return text;
}

std::string table_of_rows(const Json& rows) {
  const Grid grid = grid_of(rows);
  TextTable table;
  for (const std::vector<Json>& cells : grid.rows) {
    table.next_row();
    for (std::size_t i = 0; i < cells.size(); ++i) {
      table.put(grid.columns[i], plain_text(cells[i]),
                cells[i].is_number() ? Align::right : Align::left);
    }
  }
  return table.text();
}

}  // namespace heapline
