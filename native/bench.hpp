#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hwmodel/topology.hpp"
#include "native/counter_source.hpp"
#include "support/spelling.hpp"

namespace heapline::native {

// From the most exact down.
Words source_names();

struct OpenSource {
  std::string name;
  std::unique_ptr<CounterSource> source;
};

// The CPUs and the counter sources that a run measures with.
class Bench {
 public:
  // Throws Unavailable where machine code can't run.
  explicit Bench(std::optional<CpuNumber> cpu);

  // Throws Unavailable with the cause and the remedy.
  void open(std::string_view source);
  // Opens the first source that works, and says which and why.
  std::string open_best();

  [[nodiscard]] const Topology& topology() const { return topology_; }
  [[nodiscard]] const Machine& host() const { return host_; }
  [[nodiscard]] std::vector<OpenSource>& sources() { return sources_; }
  // The CPU in use and then others. Throws Unavailable if there are too few.
  [[nodiscard]] std::vector<CpuNumber> cpus_for(std::size_t threads) const;

 private:
  Topology topology_;
  Machine host_;
  std::vector<OpenSource> sources_;
};

}  // namespace heapline::native
