#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/explain/explanation.hpp"
#include "sim/explain/miss_curve.hpp"
#include "sim/explain/shadow_level.hpp"
#include "sim/outcome.hpp"
#include "workload/ir/access_log.hpp"

namespace heapline::sim {

// Gives each miss of the engine one of Hill's classes, by running a fully associative twin beside
// each cache. A twin sees what its cache sees: the accesses that missed the levels before it.
// Twins have no prefetcher, so on a machine with one they also see what it may have fetched.
class MissClassifier {
 public:
  MissClassifier(const Machine& machine, std::size_t cores, bool has_code);

  // `offset` is from the start of memory. With no account the twins only warm up. Gives whether
  // a load or store that hit the L1 had most likely left it, and been prefetched again.
  bool add(const Access& access, std::uint64_t offset, const Outcome& outcome,
           std::optional<Account> account);

  // Makes the host fetch what add() will need.
  [[gnu::always_inline]] void expect(const Access& access, std::uint64_t offset) {
    for (Level& level : data_) level.shadow.expect(access.thread, offset);
  }

  [[nodiscard]] const ShadowLevel& l1d() const { return data_.front().shadow; }
  // Fills in the levels and the curves.
  void describe(Account account, double operations, Causes& causes) const;

 private:
  using Counts = std::array<std::uint64_t, miss_class_names.size()>;

  struct Level {
    LevelMisses blank;
    ShadowLevel shadow;
    std::array<std::array<Counts, max_tags>, 4> counts{};  // by account and site

    void count(Account account, Site site, const Reuse& reuse, Sharing sharing);
    [[nodiscard]] LevelMisses misses(Account account, double operations) const;
  };

  bool load_or_store(const Access& access, std::uint64_t offset, const Outcome& outcome,
                     std::optional<Account> account);
  void fetch(const Access& access, std::uint64_t offset, const Outcome& outcome,
             std::optional<Account> account);

  bool prefetches_;
  std::vector<Level> data_;
  std::optional<Level> l1i_;
  std::vector<MissCurve> data_curves_, code_curves_;  // by account
};

}  // namespace heapline::sim
