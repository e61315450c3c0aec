#include "workload/gc/collector.hpp"

#include <algorithm>
#include <utility>

#include "workload/gc/copying.hpp"

namespace heapline {

Collector::Collector(Heap& heap, Threads& threads, Tlabs& tlabs)
    : heap_(heap), threads_(threads), tlabs_(tlabs) {
  const HeapPlan& plan = heap.plan();
  if (!plan.copies() && (plan.allocates() || plan.settings.placement == Placement::sliding)) {
    compactor_.emplace(heap);
  }
}

void Collector::collect(Port& port, std::vector<Address> remembered) {
  if (heap_.old_room() < tlabs_.taken().size()) {
    collect_fully(port);
    return;
  }
  // Sorted, so that the survivors' order does not depend on the kind of remembered set.
  std::ranges::sort(remembered);
  remembered.erase(std::unique(remembered.begin(), remembered.end()), remembered.end());
  ++counts_.young;
  ++young_since_full_;
  move_survivors({heap_, threads_, port, {tlabs_.taken()}, std::move(remembered)});
}

void Collector::collect_fully(Port& port) {
  const Collection collection{heap_, threads_, port, {heap_.old(), tlabs_.taken()}, {}};
  heap_.restart_old();
  ++counts_.full;
  young_since_full_ = 0;
  move_survivors(collection);
}

void Collector::move_survivors(const Collection& collection) {
  if (heap_.plan().copies()) {
    collect_by_copying(collection);
  } else {
    compactor_.value().collect(collection);
  }
  tlabs_.empty_eden();
}

}  // namespace heapline
