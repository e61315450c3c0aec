#pragma once

#include <cstdint>

#include <span>
#include <vector>

#include "sim/engine.hpp"
#include "sim/relay.hpp"
#include "sim/trace/address_folding.hpp"
#include "sim/trace/trace_parser.hpp"

namespace heapline::sim {

struct TraceTotals {
  MetricValues counts;
  Absences absent;
  std::uint64_t straddling = 0;  // loads and stores that touched more than one line
  std::uint64_t copy_backs = 0;  // requests, which are not replayed
};

// Plays a trace's records on one core of a machine whose caches start cold. The engine works
// on one batch, in another thread, while the next is read.
class TraceReplay {
 public:
  TraceReplay(const Machine& machine, Bytes page);

  void play(std::span<const TraceRecord> records);
  TraceTotals finish();

 private:
  void add_data(const TraceRecord& record);
  void add_fetch(const TraceRecord& record);
  void add(std::uint64_t address, std::uint64_t bytes, AccessKind kind);
  void replay_batch();

  Absences absent_;
  bool models_code_;
  std::uint64_t data_line_mask_, code_line_mask_;  // the bits of an offset in a line
  AddressFolding folding_;
  Engine engine_;  // the other thread's, so on lines of their own
  Tally tally_{};
  alignas(64) std::vector<Access> batch_;
  std::size_t batched_ = 0;
  std::uint64_t last_fetched_ = 0;                  // the last byte of that line, or 0
  std::uint16_t instruction_ = Access::by_runtime;  // low bits of the last fetch, for prefetchers
  std::uint64_t instructions_ = 0, loads_ = 0, stores_ = 0, straddling_ = 0, copy_backs_ = 0;
  Relay relay_;  // last, since its thread uses the others
};

}  // namespace heapline::sim
