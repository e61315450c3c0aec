#include "calibration/suite.hpp"

#include <fmt/core.h>

#include "calibration/scenario_text.hpp"

namespace heapline {
namespace {

class Suite {
 public:
  explicit Suite(const Machine& host)
      : l1_(host.l1d->size.value),
        l2_(host.l2 ? host.l2->size.value : 1_MiB),
        reach_(4_KiB * (host.stlb ? host.stlb->entries.value : 2048)) {
    add_plain_memory();
    add_chases();
    add_cubes();
    add_stores();
    add_others();
  }

  std::vector<Scenario> scenarios;

 private:
  template <class... Values>
  void add(fmt::format_string<Values...> text, Values&&... values) {
    scenarios.push_back(scenario_from_text(fmt::format(text, std::forward<Values>(values)...)));
  }

  void add_plain_memory() {
    for (const Bytes bytes : {l1_ / 2, l1_ * 2, l1_ * 4, l2_ * 3 / 4, l2_ * 3 / 2, l2_ * 3,
                              reach_ * 3 / 4, reach_ * 2, reach_ * 4, 512_MiB}) {
      add("random-read bytes={}", bytes.count());
    }
    add("random-read bytes={} pages=2m", (reach_ * 4).count());
    for (const Bytes bytes : {l2_ * 2, reach_ / 2}) add("byte-array-touch size={}", bytes.count());
  }

  void add_chases() {
    for (const Bytes bytes : {l1_ / 4, l1_ * 4, l2_ * 5 / 8, l2_ * 4, reach_ * 5 / 8, 200_MiB}) {
      add("pointer-chase bytes={}", bytes.count());
    }
    add("pointer-chase bytes={} barrier=brooks", (l1_ * 4).count());
    add("pointer-chase bytes={} barrier=brooks", (reach_ * 3).count());
    add("pointer-chase bytes={} barrier=shenandoah-lrb", (l2_ * 3).count());
    add("pointer-chase bytes={} barrier=shenandoah-generational", (l1_ * 6).count());
    add("pointer-chase bytes={} barrier=zgc layout=wide-refs", (reach_ / 2).count());
    add("pointer-chase bytes={} barrier=zgc-generational layout=wide-refs", (l2_ / 2).count());
  }

  void add_cubes() {
    for (const char* barrier : {"none", "brooks"}) {
      for (const int size : {16, 256, 1024})
        add("read-cache-pressure size={} barrier={}", size, barrier);
      for (const int size : {32, 64, 128, 256}) {
        add("read-cache-pressure size={} index_bits=high barrier={}", size, barrier);
      }
    }
    add("read-cache-pressure size=64 index_bits=high barrier=zgc layout=wide-refs");
    add("read-cache-pressure size=128 index_bits=high barrier=shenandoah-lrb layout=compact");
  }

  void add_stores() {
    for (const char* barrier : {"none", "card", "card-conditional", "g1", "g1-two-tables"}) {
      add("cross-region-stores barrier={}", barrier);
    }
    for (const char* barrier : {"none", "card", "g1", "shenandoah-generational"}) {
      add("tree-fragger live_mb=8 barrier={}", barrier);
    }
    add("tree-fragger live_mb=2 barrier=zgc-generational layout=wide-refs");
    add("tree-fragger live_mb=2 barrier=g1-two-tables phase=marking");
    for (const int rows : {10, 100, 300})
      add("random-graph rows={} barrier=card-conditional", rows);
    add("random-graph rows=100 barrier=zgc layout=wide");
  }

  void add_others() {
    for (const int live : {1, 12, 96}) add("tree-fragger live_mb={} action=read", live);
    add("tree-fragger live_mb=12 action=read replaced_percent=100");
    add("array-walk size=8192");
    add("array-walk size=200000");
    add("array-walk size=200000 placement=depth-first");
    add("nmethod-patching methods=500 fields=4 barrier=g1");
    add("code-heap-churn cold_methods=1000 calls=1000");
  }

  Bytes l1_, l2_, reach_;
};

}  // namespace

std::vector<Scenario> validation_suite(const Machine& host) { return Suite(host).scenarios; }

}  // namespace heapline
