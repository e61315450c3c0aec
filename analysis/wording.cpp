#include "analysis/wording.hpp"

#include <fmt/format.h>

#include <cmath>

namespace heapline::wording {

std::string amount(double value) {
  return fmt::format("{:.{}f}", std::abs(value) < negligible ? 0 : value,
                     std::abs(value) < 100 ? 2 : 0);
}

std::string signed_amount(double value) { return (value > -negligible ? "+" : "") + amount(value); }

std::string percent(double share) {
  const double size = std::abs(100 * share);
  return size < 0.05 ? "0%" : fmt::format("{:.{}f}%", 100 * share, size < 9.95 ? 1 : 0);
}

std::string signed_percent(double share) {
  if (share >= 10) return fmt::format("{:.0f}x", 1 + share);
  const std::string text = percent(share);
  return text.starts_with('-') ? text : '+' + text;
}

std::string in_brackets(std::optional<double> share) {
  return share ? " (" + signed_percent(*share) + ")" : "";
}

std::string more_or_fewer(double difference, Metric metric, std::optional<double> share) {
  const std::string size = amount(std::abs(difference));
  const std::string change = in_brackets(share);
  if (metric == Metric::ns)
    return fmt::format("{} ns {} time{}", size, difference < 0 ? "less" : "more", change);
  return fmt::format("{} {} {}{}", size, difference < 0 ? "fewer" : "more", spec_of(metric).words,
                     change);
}

std::string_view subject_of(Metric metric) {
  return metric == Metric::ns ? "time" : std::string_view(spec_of(metric).words);
}

std::string_view words_for(Part part) {
  return std::array{"", "patching", "first calls", "collector"}.at(static_cast<std::size_t>(part));
}

std::string counted(std::size_t count, std::string_view thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

std::string listed(const std::vector<std::string>& phrases) {
  if (phrases.size() < 2) return phrases.empty() ? "" : phrases.front();
  return fmt::format("{} and {}", fmt::join(phrases.begin(), phrases.end() - 1, ", "),
                     phrases.back());
}

}  // namespace heapline::wording
