#include "driver/pipeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "analysis/labels.hpp"
#include "driver/workers.hpp"
#include "hwmodel/host_memory.hpp"
#include "record/codec.hpp"
#include "support/worker.hpp"

namespace heapline {
namespace {

// Indices of scenarios that one worker takes: they differ only in their machine, and so have the
// same heap; or they are measured together.
using Family = std::vector<std::size_t>;

// What a stage can't do, or finds wrong, stops nothing else.
std::optional<Trouble> attempt(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const Unavailable& obstacle) {
    return Trouble{obstacle.what(), false};
  } catch (const std::bad_alloc&) {
    return Trouble{"out of memory; use a smaller heap or machine model", false};
  } catch (const std::exception& fault) {
    return Trouble{fault.what(), true};
  }
}

// Memory that is mapped at several addresses stays shared after a fork.
bool forks_apart(const HeapPlan& plan) {
  return !plan.settings.coloured_views && plan.needs.code_space == 0_B;
}

class StageRunner {
 public:
  StageRunner(Run& run, const Stage& stage, bool in_groups,
              const std::function<void(std::size_t)>& changed)
      : run_(run), stage_(stage), in_groups_(in_groups), changed_(changed) {}

  // Those of a group in which one crashed, and which must be tried again apart.
  [[nodiscard]] const std::vector<bool>& unanswered() const { return unanswered_; }

  Completion run(const std::vector<bool>& wanted, std::size_t cpus) {
    const std::vector<Family> families = families_due(wanted);
    const Room room = stage_.simulate ? Room{cpus, available_memory()} : Room{};
    for (const Family& family : families) {
      if (stage_.simulate) {
        add_simulations(family, room, (cpus + families.size() - 1) / families.size());
      } else {
        add_job(family, [this, family](const Job::Send& send) { measure(family, send); });
      }
    }
    // The large ones take longest, and would leave CPUs idle at the end.
    if (room.cpus > 1) std::ranges::stable_sort(jobs_, std::greater{}, &Job::memory);
    progress_.emplace(jobs_.size(), stage_.activity);
    progress_->set_done(0);
    // A worker that measures draws the line itself.
    run_jobs(jobs_, room, [this](double done) {
      progress_->set_done(done);
      if (stage_.simulate) progress_->step("");
    });
    return completion_;
  }

 private:
  [[nodiscard]] std::vector<Family> families_due(const std::vector<bool>& wanted) const {
    const Baseline& baseline = run_.provenance.baseline;
    std::vector<Family> families;
    std::map<std::string, std::size_t> places;
    for (std::size_t i = 0; i < run_.scenarios.size(); ++i) {
      if (!wanted[i] || !stage_.is_due(run_.scenarios[i])) continue;
      Words apart_from;
      if (in_groups_ && run_.scenarios[i].failures.empty()) apart_from = baseline.keys();
      apart_from.push_back(machine_key);
      std::size_t place = families.size();
      if (in_groups_ || run_.machines.size() > 1)
        place = places.emplace(identity_of(scenario_at(i), apart_from), place).first->second;
      if (place == families.size()) families.emplace_back();
      families[place].push_back(i);
    }
    // A baseline that crashes must be known to, before another scenario is measured with it.
    if (stage_.is_paired && !in_groups_) {
      std::ranges::stable_partition(families, [&](const Family& family) {
        return baseline.holds_for(scenario_at(family.front()));
      });
    }
    return families;
  }

  void add_simulations(const Family& family, Room room, std::size_t cpus_each) {
    const HeapPlan plan = Blueprint(scenario_at(family.front()), Backing::for_model).plan;
    Bytes memory;
    for (const std::size_t index : family) {
      const Scenario& scenario = scenario_at(index);
      memory = std::max(memory, sim::memory_to_predict(scenario, run_.machine_of(scenario)));
    }
    memory += plan.memory() * stage_.spare_heaps;
    // Each fork may come to write, and so copy, the whole heap.
    const std::size_t copies = room.memory / memory;
    const bool shares_heap = family.size() > 1 && forks_apart(plan) && copies > 1;
    const std::size_t forks = shares_heap ? std::min({family.size(), copies - 1, cpus_each}) : 0;
    for (std::size_t i = 0; i < (shares_heap ? 1 : family.size()); ++i) {
      const Family group = shares_heap ? family : Family{family[i]};
      Job& job = add_job(
          group, [this, group, forks](const Job::Send& send) { simulate(group, forks, send); });
      job.cpus = std::max<std::size_t>(forks, 1);
      job.memory = memory * (1 + forks);
    }
  }

  Job& add_job(const Family& family, std::function<void(const Job::Send&)> work) {
    const auto take = [this](std::string_view line) {
      const Json message = Json::parse(line);
      const auto index = message.at("index").get<std::size_t>();
      if (message.at("killed").get<bool>()) completion_ = Completion::some_were_killed;
      read_record(message.at("scenario"), run_.scenarios.at(index));
      answered_[index] = true;
      changed_(index);
    };
    return jobs_.emplace_back(Job{
        .work = std::move(work),
        .receive = take,
        .ended = [this, family,
                  take](const auto& death) { answer_for_the_silent(family, death, take); },
        .starting =
            [this, first = family.front()] { progress_->begin(labels_.of(scenario_at(first))); }});
  }

  void answer_for_the_silent(const Family& family, const std::optional<Death>& death,
                             const Job::Send& send) {
    const bool is_retried = in_groups_ && death && !death->from_outside;
    for (const std::size_t index : family) {
      unanswered_[index] = is_retried && !answered_[index];
      if (answered_[index] || is_retried) continue;
      answer(index, {}, Trouble{death ? death->text : "ended without a result", true}, send,
             death && death->from_outside);
    }
  }

  void answer(std::size_t index, const Stage::Amendment& amend, std::optional<Trouble> trouble,
              const Job::Send& send, bool killed = false) const {
    ScenarioRecord record = run_.scenarios[index];
    if (!trouble) trouble = attempt([&] { amend(record); });
    if (trouble) stage_.give_up(record = run_.scenarios[index], *trouble);
    send(json_line({{"index", index}, {"killed", killed}, {"scenario", to_json(record)}}));
  }

  [[nodiscard]] const Scenario& scenario_at(std::size_t index) const {
    return run_.scenarios[index].scenario;
  }

  // These two run in workers.

  void simulate(const Family& family, std::size_t forks, const Job::Send& send) {
    std::optional<Workload> workload;
    const auto unbuilt =
        attempt([&] { workload.emplace(scenario_at(family.front()), Backing::for_model); });
    const Stage::Amendment amend = [&](ScenarioRecord& record) {
      stage_.simulate(record, *workload, run_.model_for(record));
    };
    if (forks == 0) return answer(family.front(), amend, unbuilt, send);
    std::vector<Job> jobs;
    for (const std::size_t index : family) {
      jobs.push_back(
          {.work = [&, index](const Job::Send& up) { answer(index, amend, unbuilt, up); },
           .receive =
               [&, index](std::string_view line) {
                 answered_[index] = true;
                 send(line);
               },
           .ended = [&,
                     index](const auto& death) { answer_for_the_silent({index}, death, send); }});
    }
    run_jobs(jobs, {.cpus = forks}, [&](double done) {
      worker::report_share_done(done / static_cast<double>(jobs.size()));
    });
  }

  void measure(const Family& family, const Job::Send& send) const {
    Stage::Amendment amend;
    const auto trouble = attempt([&] { amend = stage_.measure(run_, family, *progress_); });
    for (const std::size_t index : family) answer(index, amend, trouble, send);
  }

  Run& run_;
  const Stage& stage_;
  bool in_groups_;
  const std::function<void(std::size_t)>& changed_;
  Labels labels_{run_};
  std::vector<Job> jobs_;
  std::vector<bool> answered_ = std::vector<bool>(run_.scenarios.size());  // by scenario
  std::vector<bool> unanswered_ = answered_;
  std::optional<Progress> progress_;
  Completion completion_ = Completion::whole;
};

}  // namespace

Completion complete(Run& run, const Stages& stages, std::size_t cpus,
                    const std::function<void(std::size_t)>& changed) {
  std::vector<bool> wanted;
  wanted.reserve(run.scenarios.size());
  for (const ScenarioRecord& record : run.scenarios)
    wanted.push_back(record.skips.empty() && record.failures.empty());
  Completion completion = Completion::whole;
  for (const Stage& stage : stages) {
    if (stage.prepare) completion = std::max(completion, stage.prepare(run, cpus));
    StageRunner runner(run, stage, stage.is_paired, changed);
    completion = std::max(completion, runner.run(wanted, cpus));
    if (std::ranges::count(runner.unanswered(), true) == 0) continue;
    completion = std::max(completion,
                          StageRunner(run, stage, false, changed).run(runner.unanswered(), cpus));
  }
  return completion;
}

}  // namespace heapline
