#pragma once

#include "record/codec.hpp"

// Lists of JSON objects as tables. Nested values get columns such as "measured.l1d_misses.low", and
// a value that a row lacks is left empty.
namespace heapline {

std::string csv_of_rows(const Json& rows);
std::string table_of_rows(const Json& rows);

}  // namespace heapline
