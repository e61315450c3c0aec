#pragma once

#include <bit>
#include <cmath>
#include <random>

#include "hwmodel/load_machine.hpp"
#include "hwmodel/profiles.hpp"
#include "record/run.hpp"
#include "tests/scenarios.hpp"

namespace heapline::testing {

// Runs in which each member is sometimes at its default and sometimes anything.
class RandomRuns {
 public:
  explicit RandomRuns(std::uint64_t seed) : random_(seed) {}

  Run run() {
    Run run{some([&] { return machine(); }), provenance(), texts()};
    const Provenance& own = run.provenance;
    const KernelKind* kernel = kernel_called(coin() ? "pointer-chase" : text());
    run.scenarios = some([&] {
      Parameters parameters;
      parameters.set("size", count());
      parameters.set("barrier", coin() ? "none" : text());
      return record({kernel, parameters, own.seed, own.warmup, own.operations});
    });
    if (own.sweep_size > 0 && coin()) {
      run.positions.emplace(run.scenarios.size());
      for (std::size_t& position : *run.positions) position = random_() % own.sweep_size;
    }
    return run;
  }

 private:
  bool coin() { return random_() % 2 == 0; }
  std::uint64_t count() { return coin() ? random_() % 3 : random_(); }
  std::uint32_t small() { return static_cast<std::uint32_t>(count()); }
  double figure() { return std::uniform_real_distribution<>(0, 100)(random_); }
  double number() {
    const auto any = std::bit_cast<double>(random_());
    return coin() ? 0 : coin() && std::isfinite(any) ? any : figure();
  }
  Metric metric() {
    return stored_metric(random_() % 8 == 0 ? "of_a_later_release" : pick(metric_names()));
  }
  std::string text() {
    std::string text;
    while (random_() % 4 != 0)
      text += pick(Words{"a", "size", " ", "\"", "\\", "\n", "/", "~0", "é", "😀", "<", "null"});
    return text;
  }
  Texts texts() {
    return some([&] { return text(); });
  }

  template <class Values>
  Values::value_type pick(const Values& values) {
    return values[random_() % values.size()];
  }
  template <class Make>
  std::vector<std::invoke_result_t<Make>> some(const Make& make) {
    std::vector<std::invoke_result_t<Make>> values;
    for (std::size_t left = random_() % 4; left > 0; --left) values.push_back(make());
    return values;
  }
  template <class Make>
  std::optional<std::invoke_result_t<Make>> maybe(const Make& make) {
    return coin() ? std::optional(make()) : std::nullopt;
  }
  template <class Make>
  std::map<std::string, std::invoke_result_t<Make>> by_name(const Make& make) {
    const auto entries = some([&] { return std::pair{text(), make()}; });
    return {entries.begin(), entries.end()};
  }
  template <class Make>
  std::map<Metric, std::invoke_result_t<Make>> by_metric(const Make& make) {
    const auto entries = some([&] { return std::pair{metric(), make()}; });
    return {entries.begin(), entries.end()};
  }
  MetricValues values() {
    return by_metric([&] { return number(); });
  }
  Absences absences() {
    return by_metric([&] { return text(); });
  }
  std::optional<Operations> length() {
    return maybe([&] { return count(); });
  }

  Machine machine() {
    static const std::vector<Machine> all = [] {
      std::vector<Machine> machines{plain_machine(), load_machine("host")};
      for (const Profile& profile : profiles()) machines.push_back(load_machine(profile.name));
      return machines;
    }();
    Machine machine = pick(all);
    machine.name = text();
    machine.notes = texts();
    return machine;
  }

  Provenance provenance() {
    return {
        text(),
        text(),
        text(),
        text(),
        texts(),
        texts(),
        count(),
        length(),
        length(),
        {coin() ? "barrier" : text(), coin() ? "none" : text(), by_name([&] { return text(); })},
        maybe([&] { return figure(); }),
        coin(),
        some([&] { return LoadedPlugin{text(), text()}; }),
        text(),
        count(),
        maybe([&] { return Shard{count(), random_() % most_scenarios}; }),
        text(),
        maybe([&] { return machine(); }),
        text(),
        texts(),
        text(),
        text(),
        some([&] { return MergedRun{text(), text(), texts(), text()}; })};
  }

  Observation observation() {
    Observation own{std::string(pick(Words{"probe", "perf", "pcm", "clock"})),
                    {},
                    some([&] { return number(); }),
                    figure(),
                    {},
                    text()};
    if (coin()) own.summary = {number(), number(), number(), number()};
    while (own.summary == Interval{} && (own.samples.size() < 2 || coin()))
      own.samples.push_back(figure());
    return own;
  }

  Observed observed() {
    Observed figures{values()};
    for (const Metric each : some([&] { return metric(); })) {
      for (const Observation& own : some([&] { return observation(); })) figures.add(each, own);
    }
    return figures;
  }

  PairedFigures paired() {
    return by_metric([&] {
      Paired own{text(), {figure(), -figure(), figure()}, figure(), figure()};
      if (coin()) return own;
      own.best_form = {figure(), figure()};
      own.worst_form = {figure(), figure()};
      return own;
    });
  }

  Observations part() {
    return {observed(), by_name([&] { return observed(); }), paired()};
  }

  sim::Causes causes() {
    const auto classes = [&] { return sim::ClassifiedMisses{figure(), 0, figure(), figure()}; };
    const auto point = [&] { return sim::CurvePoint{Bytes{count()}, figure(), figure(), text()}; };
    const auto use = [&] {
      return sim::LineUse{
          64_B, figure(), figure(), {0, 0.25, 0.75}, by_name([&] { return figure(); })};
    };
    sim::Causes own{{}, some(point), some(point), maybe(use), some([&] {
                      return sim::Neighbours{text(), text(), count(), count()};
                    })};
    for (const std::string level : {"l1d", "l3", "l1i"}) {
      if (coin()) continue;
      own.levels.push_back(
          {level, stored_metric(level + "_misses"), Bytes{count()}, classes(), by_name(classes)});
    }
    return own;
  }

  ListedLine line() {
    const bool is_runtime = coin();
    return {is_runtime ? "runtime" : "loop",
            is_runtime ? 0 : small(),
            text(),
            text(),
            count(),
            coin(),
            {values(), by_metric([&] { return observation(); })}};
  }

  Expectation expectation() {
    if (coin()) return {std::nullopt, static_cast<Outcome>(random_() % 3), text()};
    return {Bound{{text(), small()},
                  metric(),
                  coin(),
                  coin(),
                  coin(),
                  coin() ? -HUGE_VAL : number(),
                  coin() ? HUGE_VAL : number()}};
  }

  ScenarioRecord record(const Scenario& scenario) {
    const auto simulated = [&] {
      return Simulated{count(),
                       count(),
                       maybe([&] { return coin(); }),
                       length(),
                       maybe([&] { return number(); }),
                       {count(), count()},
                       count(),
                       count(),
                       {count(), count()},
                       by_name([&] { return number(); }),
                       absences(),
                       by_metric([&] { return std::vector{figure(), figure()}; }),
                       count(),
                       maybe([&] { return RunLengths{count(), count(), count()}; }),
                       count(),
                       count(),
                       by_metric([&] { return std::vector{figure(), figure()}; })};
    };
    const auto executed = [&] {
      return Executed{
          count(),    count(),
          number(),   coin(),
          coin(),     maybe([&] { return Checksum{count(), count()}; }),
          absences(), maybe([&] { return L3Share{Bytes{count()}, std::abs(number())}; })};
    };
    ScenarioRecord own{
        scenario,
        {},
        maybe(simulated),
        maybe(executed),
        maybe([&] { return Bytes{count()}; }),
        values(),
        some([&] { return number(); }),
        some([&] { return Aside{static_cast<AsideKind>(random_() % 3), values(), paired()}; }),
        std::nullopt,
        some([&] { return expectation(); }),
        some([&] { return BenchmarkCheck{text(), text()}; }),
        texts(),
        texts(),
        texts()};
    if (coin()) own.parts.first_calls = part();
    own.parts[own.main_part()] = part();
    own.parts.collector = part();
    if (coin()) return own;
    own.explanation = {{}, some([&] { return line(); }), text(), text(), texts()};
    for (const Part each : {own.main_part(), Part::first_calls, Part::collector}) {
      if (coin()) own.explanation->causes[each] = causes();
    }
    return own;
  }

  std::mt19937_64 random_;
};

}  // namespace heapline::testing
