#include "sim/explain/miss_classifier.hpp"

namespace heapline::sim {
namespace {

constexpr std::size_t accounts = 4;
constexpr MachineLevel<Cache> l1d_level{"l1d", &Machine::l1d};
constexpr MachineLevel<Cache> l1i_level{"l1i", &Machine::l1i};

std::size_t index_of(Account account) { return static_cast<std::size_t>(account); }

}  // namespace

MissClassifier::MissClassifier(const Machine& machine, std::size_t cores, bool has_code)
    : prefetches_(machine.prefetchers != Prefetchers{}),
      data_curves_(accounts, MissCurve(machine, l1d_level)) {
  const auto level = [&](std::string_view name, Metric metric, const Cache& cache) {
    return Level{{std::string(name), metric, cache.size.value}, ShadowLevel(cache, cores)};
  };
  data_.push_back(level("l1d", Metric::l1d_misses, machine.l1d.value()));
  if (machine.l2) data_.push_back(level("l2", Metric::l2_misses, *machine.l2));
  if (machine.l2 && machine.l3) data_.push_back(level("l3", Metric::l3_misses, *machine.l3));
  if (has_code && machine.l1i) {
    l1i_.emplace(level("l1i", Metric::l1i_misses, *machine.l1i));
    code_curves_.assign(accounts, MissCurve(machine, l1i_level));
  }
}

void MissClassifier::Level::count(Account account, Site site, const Reuse& reuse, Sharing sharing) {
  MissClass found = MissClass::capacity;
  if (sharing != Sharing::none && shadow.caches() > 1) {
    found = MissClass::coherence;
  } else if (reuse.state == Reuse::State::unseen) {
    found = MissClass::cold;
  } else if (reuse.distance < shadow.ways()) {
    found = reuse.state == Reuse::State::erased ? MissClass::coherence : MissClass::conflict;
  }
  ++counts[index_of(account)][site.number()][static_cast<std::size_t>(found)];
}

bool MissClassifier::add(const Access& access, std::uint64_t offset, const Outcome& outcome,
                         std::optional<Account> account) {
  if (access.kind == AccessKind::fetch) {
    if (l1i_) fetch(access, offset, outcome, account);
    return false;
  }
  if (l1i_ && access.kind != AccessKind::load) l1i_->shadow.erase(offset);
  if (access.kind != AccessKind::flush) return load_or_store(access, offset, outcome, account);
  for (Level& level : data_) level.shadow.erase(offset);
  return false;
}

bool MissClassifier::load_or_store(const Access& access, std::uint64_t offset,
                                   const Outcome& outcome, std::optional<Account> account) {
  bool was_prefetched = false;
  for (std::size_t depth = 0; depth < data_.size(); ++depth) {
    Level& level = data_[depth];
    const bool missed = depth < outcome.caches_missed;
    if (depth > 0 && depth + 1 == data_.size() && !(account && missed)) {
      level.shadow.use(access.thread, offset);
      break;
    }
    const Reuse reuse = level.shadow.touch(access.thread, offset);
    if (depth == 0) {
      if (account) data_curves_[index_of(*account)].add(reuse);
      was_prefetched = prefetches_ && !missed && !reuse.hits_with(2 * level.shadow.ways());
    }
    if (account && missed) level.count(*account, access.site, reuse, outcome.sharing);
    if (!missed && (!prefetches_ || reuse.hits_with(level.shadow.ways()))) break;
  }
  // Only the curve needs this: the classes take the engine's word on sharing.
  if (access.kind == AccessKind::store) {
    data_.front().shadow.make_stale_for_others(access.thread, offset);
  }
  return was_prefetched;
}

void MissClassifier::fetch(const Access& access, std::uint64_t offset, const Outcome& outcome,
                           std::optional<Account> account) {
  const Reuse reuse = l1i_->shadow.touch(access.thread, offset);
  for (std::size_t depth = 1; depth < data_.size() && depth <= outcome.caches_missed; ++depth) {
    data_[depth].shadow.use(access.thread, offset);
  }
  if (!account) return;
  code_curves_[index_of(*account)].add(reuse);
  if (outcome.caches_missed > 0) l1i_->count(*account, access.site, reuse, Sharing::none);
}

LevelMisses MissClassifier::Level::misses(Account account, double operations) const {
  const auto rates = [&](const Counts& whole) {
    ClassifiedMisses each{};
    for (std::size_t i = 0; i < each.size(); ++i)
      each[i] = static_cast<double>(whole[i]) / operations;
    return each;
  };
  LevelMisses found = blank;
  Counts total{};
  for (std::size_t site = 0; site < max_tags; ++site) {
    const Counts& own = counts[index_of(account)][site];
    if (own == Counts{}) continue;
    found.sites.emplace(tag_name(static_cast<std::uint8_t>(site)), rates(own));
    for (std::size_t i = 0; i < total.size(); ++i) total[i] += own[i];
  }
  found.total = rates(total);
  return found;
}

void MissClassifier::describe(Account account, double operations, Causes& causes) const {
  for (const Level& level : data_) causes.levels.push_back(level.misses(account, operations));
  causes.data_curve = data_curves_[index_of(account)].points(operations);
  if (!l1i_) return;
  causes.code_curve = code_curves_[index_of(account)].points(operations);
  if (!causes.code_curve.empty()) causes.levels.push_back(l1i_->misses(account, operations));
}

}  // namespace heapline::sim
