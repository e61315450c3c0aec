#include "sim/explain/explanation.hpp"

#include <memory>

#include "sim/explain/instruction_counter.hpp"
#include "sim/explain/line_use.hpp"
#include "sim/explain/miss_classifier.hpp"
#include "sim/explain/neighbour_finder.hpp"
#include "sim/observer.hpp"

namespace heapline::sim {
namespace {

// Hands each access to the counters, and gathers what they find.
class Inquiry {
 public:
  Inquiry(const Machine& machine, Workload& workload, const AddressSpace& space)
      : space_(space),
        threads_(workload.runtime().threads.size()),
        classes_(machine, threads_, space.code.size > 0_B),
        line_use_(machine.l1d.value().line.value, classes_.l1d().caches()),
        neighbours_(machine.l1d.value().line.value),
        instructions_(workload.program()) {}

  // With no account it only warms up.
  void add_all(std::span<const Access> accesses, std::span<const Outcome> outcomes,
               std::optional<Account> account) {
    constexpr std::size_t ahead = 8;
    for (std::size_t i = 0; i < accesses.size(); ++i) {
      if (i + ahead < accesses.size() && (!account || outcomes[i + ahead].caches_missed > 0)) {
        const Access& soon = accesses[i + ahead];
        classes_.expect(soon, offset_of(soon));
        line_use_.expect(offset_of(soon), classes_.l1d().cache_of(soon.thread));
      }
      if (account) {
        count(accesses[i], outcomes[i], *account);
      } else {
        warm_up(accesses[i], outcomes[i]);
      }
    }
  }

  void warm_up(const Access& access, const Outcome& outcome) {
    classes_.add(access, offset_of(access), outcome, std::nullopt);
  }

  void count(const Access& access, const Outcome& outcome, Account account) {
    const std::uint64_t offset = offset_of(access);
    const bool was_prefetched = classes_.add(access, offset, outcome, account);
    if (access.kind == AccessKind::flush) return;
    if (account == Account::mutator) instructions_.add(access, outcome);
    if (access.kind == AccessKind::fetch) return;
    const std::size_t cache = classes_.l1d().cache_of(access.thread);
    if (was_prefetched) line_use_.evict(offset, cache);
    line_use_.add(access, offset, cache, account, outcome.caches_missed > 0);
    if (account == Account::mutator) neighbours_.add(access);
  }

  Explanation conclude(const Prediction& prediction) {
    line_use_.finish();
    const auto operations = static_cast<double>(prediction.operations * threads_);
    const auto causes_of = [&](Account account) {
      Causes causes;
      classes_.describe(account, operations, causes);
      causes.line_use = line_use_.use(account, operations);
      if (account == Account::mutator) causes.neighbours = neighbours_.neighbours();
      return causes;
    };
    Explanation explanation{
        causes_of(prediction.first_calls ? Account::patching : Account::mutator),
        {},
        {},
        instructions_.listing(prediction, operations)};
    if (prediction.first_calls) explanation.first_calls = causes_of(Account::mutator);
    if (prediction.collector) explanation.collector = causes_of(Account::collector);
    return explanation;
  }

 private:
  // The same for every mapping of the same memory.
  [[nodiscard]] std::uint64_t offset_of(const Access& access) const {
    const Address address =
        access.kind == AccessKind::fetch ? space_.written_at(access.address) : access.address;
    return space_.offset_in_memory(address).count();
  }

  AddressSpace space_;
  std::size_t threads_;
  MissClassifier classes_;
  LineUseCounter line_use_;
  NeighbourFinder neighbours_;
  InstructionCounter instructions_;
};

class Explainer final : public Observer {
 public:
  explicit Explainer(const Machine& machine) : machine_(machine) {}

  void start(Workload& workload, const AddressSpace& space) override {
    inquiry_ = std::make_unique<Inquiry>(machine_, workload, space);
  }

  void observe(std::span<const Access> accesses, std::span<const Outcome> outcomes,
               Account account) override {
    if (stage_ == Stage::over) return;
    const auto counted = stage_ == Stage::counting ? std::optional{account} : std::nullopt;
    with_rows(fastest_vector_path(), [&]<class Rows>() {
      Rows::template apart<&Inquiry::add_all>(inquiry_.get(), accesses, outcomes, counted);
    });
  }

  void begin_counting() override { stage_ = Stage::counting; }
  void end_counting() override { stage_ = Stage::over; }

  Explanation conclude(const Prediction& prediction) { return inquiry_->conclude(prediction); }

 private:
  enum class Stage : std::uint8_t { warming, counting, over };

  const Machine& machine_;
  std::unique_ptr<Inquiry> inquiry_;
  Stage stage_ = Stage::warming;
};

}  // namespace

std::pair<Prediction, Explanation> explain(Workload& workload, const Scenario& scenario,
                                           const Machine& machine) {
  Explainer explainer(machine);
  const Prediction prediction = predict(workload, scenario, machine, &explainer);
  return {prediction, explainer.conclude(prediction)};
}

}  // namespace heapline::sim
