#pragma once

#include "analysis/assessment.hpp"
#include "report/text_table.hpp"

namespace heapline {

struct FiguresRow {
  const AssessedScenario* scenario;
  const Figures* figures;
  Part part{};
  std::string_view site{};
  std::string_view aside{};  // what it is, if it is not the difference from the baseline
};

// With measurements, a line for each metric; without, a column for each. What is zero on both sides
// is left out, unless `with_zeros`.
TextTable figures_table(const Assessment& all, const std::vector<FiguresRow>& rows,
                        bool are_differences, bool with_zeros);

// Starts a line with what tells the scenario apart, or with blanks below that.
void start_row(TextTable& table, const Assessment& all, const AssessedScenario& own,
               bool first = true);

}  // namespace heapline
