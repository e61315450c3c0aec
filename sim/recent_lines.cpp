#include "sim/recent_lines.hpp"

#include <algorithm>
#include <bit>

namespace heapline::sim {

RecentLines::RecentLines(const AddressSpace& space, Bytes line, std::uint64_t most,
                         AddressRange watched)
    : space_(space),
      line_shift_(std::countr_zero(line.count())),
      most_(most),
      first_watched_(line_of(watched.start)),
      watched_(watched.size() / line + 1),
      touched_(space.view_span / line),
      log_(1U << 17) {}

std::span<const Access> RecentLines::add(std::span<const Access> accesses, Account account) {
  if (logged_ + accesses.size() > log_.size()) {
    // With room for twice as many again, an entry is sifted one and a half times on average.
    const std::size_t wanted = 3 * last_accesses().size() + accesses.size();
    if (wanted > log_.size())
      log_.resize(std::min(std::max(wanted, 4 * log_.size()), 2 * most_ + accesses.size()));
  }
  Access* const first = log_.data() + logged_;
  Access* next = first;
  const unsigned shift = line_shift_;
  for (const Access& access : accesses) {
    const std::uint64_t line = access.address.value() >> shift;
    const std::uint64_t key = 2 * line + (access.kind == AccessKind::store ? 1 : 0);
    std::uint64_t& known = just_touched_[line % just_touched_.size()];
    if (known - key <= (~key & 1) && access.kind != AccessKind::flush) continue;
    known = access.kind == AccessKind::flush ? 0 : key;
    *next++ = access;
  }
  logged_ += next - first;
  FirstTouches found;
  for (const Access& access : std::span(first, next)) {
    const std::uint64_t line = line_of(access.address);
    if (!touched_.insert(line)) continue;
    ++found.all;
    found.watched += line - first_watched_ < watched_ ? 1 : 0;
  }
  const auto add_to = [&](FirstTouches& sum) {
    sum = {sum.all + found.all, sum.watched + found.watched};
  };
  add_to(first_touches_);
  if (account != Account::collector) add_to(mutators_first_touches_);
  return {first, next};
}

std::span<const Access> RecentLines::last_accesses() {
  const std::uint64_t lines = space_.view_span.count() >> line_shift_;
  NumberSet kept(lines), stored(lines), flushed(lines);
  std::size_t first = logged_;
  for (std::size_t i = logged_; i-- > 0 && logged_ - first < most_;) {
    const std::uint64_t line = line_of(log_[i].address);
    if (log_[i].kind == AccessKind::flush) flushed.insert(line);
    if (log_[i].kind == AccessKind::store && !flushed.contains(line)) stored.insert(line);
    if (kept.insert(line)) log_[--first] = log_[i];
  }
  logged_ -= first;
  for (std::size_t i = 0; i < logged_; ++i) {
    Access& access = log_[i] = log_[first + i];
    if (access.kind == AccessKind::load && stored.contains(line_of(access.address)))
      access.kind = AccessKind::store;
  }
  return std::span(log_).first(logged_);
}

}  // namespace heapline::sim
