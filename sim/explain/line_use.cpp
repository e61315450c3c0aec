#include "sim/explain/line_use.hpp"

#include <algorithm>
#include <bit>

#include "sim/caches/line_parts.hpp"

namespace heapline::sim {

LineUseCounter::LineUseCounter(Bytes line, std::size_t caches)
    : line_(line),
      line_shift_(std::countr_zero(line.count())),
      part_(std::uint64_t{1} << part_shift_for(line_shift_)),
      stays_(caches) {}

void LineUseCounter::add(const Access& access, std::uint64_t offset, std::size_t cache,
                         Account account, bool missed) {
  const Line line = line_of(offset);
  Stay* const stay = missed ? &stays_[cache][line] : stays_[cache].find(line);
  if (!missed && (stay == nullptr || stay->parts == 0)) return;
  if (missed) {
    end(*stay);
    stay->site = access.site;
    stay->account = account;
  }
  stay->parts |= parts_touched(offset, access.bytes, line_shift_);
}

Line LineUseCounter::line_of(std::uint64_t offset) const {
  return static_cast<Line>(offset >> line_shift_);
}

void LineUseCounter::evict(std::uint64_t offset, std::size_t cache) {
  if (Stay* const stay = stays_[cache].find(line_of(offset))) end(*stay);
}

void LineUseCounter::end(Stay& stay) {
  const std::uint64_t parts = std::popcount(stay.parts);
  stay.parts = 0;
  if (parts == 0) return;
  Totals& totals = totals_[static_cast<std::size_t>(stay.account)];
  ++totals.by_site[stay.site.number()].lines;
  totals.by_site[stay.site.number()].parts += parts;
  ++totals.by_eighths[(part_ * (8 * parts) - 1_B).count() >> line_shift_];
}

void LineUseCounter::finish() {
  for (LineMap<Stay>& stays : stays_) stays.for_each([&](Line, Stay& stay) { end(stay); });
}

std::optional<LineUse> LineUseCounter::use(Account account, double operations) const {
  const Totals& totals = totals_[static_cast<std::size_t>(account)];
  const auto mean_bytes = [&](const Sum& sum) {
    return static_cast<double>(sum.parts * part_.count()) / static_cast<double>(sum.lines);
  };
  LineUse use;
  Sum all;
  for (std::size_t site = 0; site < max_tags; ++site) {
    const Sum& sum = totals.by_site[site];
    if (sum.lines == 0) continue;
    use.bytes_by_site.emplace(tag_name(static_cast<std::uint8_t>(site)), mean_bytes(sum));
    all = {all.lines + sum.lines, all.parts + sum.parts};
  }
  if (all.lines == 0) return std::nullopt;
  use.line = line_;
  use.fetched = static_cast<double>(all.lines) / operations;
  use.bytes_used = mean_bytes(all);
  std::ranges::transform(totals.by_eighths, use.by_eighths.begin(), [&](std::uint64_t lines) {
    return static_cast<double>(lines) / static_cast<double>(all.lines);
  });
  return use;
}

}  // namespace heapline::sim
