#include "sim/trace/trace_replay.hpp"

#include <algorithm>
#include <utility>

#include "sim/prediction.hpp"

namespace heapline::sim {
namespace {

constexpr std::size_t batch_size = 1024;

// Visits the part of the bytes from `first` to `last` that lies on each line.
void for_each_line(std::uint64_t first, std::uint64_t last, std::uint64_t line_mask,
                   const auto& visit) {
  for (;;) {
    const std::uint64_t end = std::min(last, first | line_mask);
    visit(first, end - first + 1);
    if (end == last) return;
    first = end + 1;
  }
}

// Code may lie anywhere, and is written where it runs.
AddressSpace space_of(Bytes span, Bytes page, bool with_code) {
  AddressSpace space{.origin = {}, .view_span = span, .page = page};
  if (with_code) space.code.size = span;
  return space;
}

}  // namespace

TraceReplay::TraceReplay(const Machine& machine, Bytes page)
    : absent_(metrics_lacking_in(machine, page)),
      models_code_(machine.l1i || machine.itlb),
      data_line_mask_(machine.l1d->line.value.count() - 1),
      code_line_mask_(machine.l1i ? machine.l1i->line.value.count() - 1 : data_line_mask_),
      folding_(machine, page),
      engine_(machine, space_of(folding_.span(), page, models_code_), 1, 1),
      batch_(batch_size),
      relay_([this](Batch& batch, Account) {
        engine_.first_pass().run(batch);
        engine_.second_pass().run(batch, tally_, nullptr);
      }) {}

void TraceReplay::play(std::span<const TraceRecord> records) {
  using enum TraceRecord::Kind;
  for (const TraceRecord& record : records) {
    if (record.kind == fetch) {
      add_fetch(record);
    } else if (record.kind == copy_back) {
      ++copy_backs_;
    } else {
      add_data(record);
    }
  }
}

inline void TraceReplay::add_data(const TraceRecord& record) {
  const bool loads = record.kind != TraceRecord::Kind::store;
  const bool stores = record.kind != TraceRecord::Kind::load;
  const std::uint64_t last = record.address + (record.bytes - 1);
  loads_ += loads ? 1 : 0;
  stores_ += stores ? 1 : 0;
  straddling_ += (record.address ^ last) > data_line_mask_ ? 1 : 0;
  // A store may take the line out of the L1I.
  if (record.address <= last_fetched_ && last_fetched_ <= (last | code_line_mask_) && stores) {
    last_fetched_ = 0;
  }
  for_each_line(record.address, last, data_line_mask_,
                [&](std::uint64_t address, std::uint64_t bytes) {
                  add(address, bytes, loads ? AccessKind::load : AccessKind::store);
                  if (record.kind == TraceRecord::Kind::modify)
                    add(address, bytes, AccessKind::store);
                });
}

// Most instructions follow another on the same line, where a fetch hits and changes nothing.
inline void TraceReplay::add_fetch(const TraceRecord& record) {
  ++instructions_;
  instruction_ = static_cast<std::uint16_t>(record.address & INT16_MAX);
  if (!models_code_) return;
  const std::uint64_t last = record.address + (record.bytes - 1);
  std::uint64_t first = record.address;
  if ((first | code_line_mask_) == last_fetched_) {
    if (last <= last_fetched_) return;
    first = last_fetched_ + 1;
  }
  for_each_line(first, last, code_line_mask_, [&](std::uint64_t address, std::uint64_t bytes) {
    add(address, bytes, AccessKind::fetch);
  });
  last_fetched_ = last | code_line_mask_;
}

inline void TraceReplay::add(std::uint64_t address, std::uint64_t bytes, AccessKind kind) {
  Access& access = batch_[batched_++];
  access.address = Address{folding_.fold(address)};
  access.kind = kind;
  access.instruction = instruction_;
  access.bytes = static_cast<std::uint8_t>(std::min<std::uint64_t>(bytes, UINT8_MAX));
  if (batched_ == batch_.size()) replay_batch();
}

void TraceReplay::replay_batch() {
  relay_.next(std::span(batch_).first(std::exchange(batched_, 0)), Account::mutator);
}

TraceTotals TraceReplay::finish() {
  replay_batch();
  relay_.wait();
  TraceTotals totals{total_counts(tally_), absent_, straddling_, copy_backs_};
  // The engine saw a straddling access once for each line.
  totals.counts[Metric::loads] = static_cast<double>(loads_);
  totals.counts[Metric::stores] = static_cast<double>(stores_);
  totals.counts[Metric::instructions] = static_cast<double>(instructions_);

  const auto lacks = [&](std::initializer_list<Metric> metrics, const char* reason) {
    for (const Metric metric : metrics) totals.absent[metric] = reason;
  };
  lacks({Metric::fences}, "a trace does not record fences");
  lacks({Metric::mispredicts}, "a trace does not record branches");
  lacks(time_metrics, "a trace does not say which access waits for which");
  lacks({Metric::coherence_misses, Metric::true_sharing_misses, Metric::false_sharing_misses},
        "a trace does not tell threads apart");
  if (instructions_ == 0) {
    lacks({Metric::instructions, Metric::l1i_misses, Metric::l2_code_misses, Metric::itlb_misses},
          "the trace has no instruction fetches");
  }
  std::erase_if(totals.counts,
                [&](const auto& entry) { return totals.absent.contains(entry.first); });
  return totals;
}

}  // namespace heapline::sim
