#include "workload/barriers/parts/forwarding_tables.hpp"

#include <bit>

namespace heapline {
namespace {

// An entry is the object's word in its granule, plus one, above the copy's word in the heap.
constexpr unsigned key_shift = 40;

std::uint64_t scatter(std::uint64_t key) { return key * 0x9E3779B97F4A7C15 >> 32; }

}  // namespace

ForwardingTables::ForwardingTables(Runtime& runtime)
    : runtime_(runtime),
      pool_(runtime.heap.arena().reserve(runtime.heap.plan().forwarding_pool())),
      used_(runtime.threads.size()) {}

Address ForwardingTables::relocate(Thread& thread, Address object) {
  Port& port = thread.port;
  if (!runtime_.relocation.in_collection_set(port, object)) return object;

  const Heap& heap = runtime_.heap;
  const Address heap_start = heap.whole().start;
  const Table& table = tables_[heap.granule_of(object)];
  const std::uint64_t key = (object - heap_start) % heap.plan().granule / 8_B + 1;
  const auto copy_in = [&](std::uint64_t entry) {
    return heap_start + 8_B * (entry - (key << key_shift));
  };
  std::uint64_t probe = scatter(key);
  const auto cursor = [&] { return table.entries + 8_B * (probe & table.mask); };

  for (;; ++probe) {
    const auto entry = port.load<std::uint64_t>(cursor(), site::forwarding_table);
    if (entry == 0) break;
    if (entry >> key_shift == key) return copy_in(entry);
  }
  const auto publish = [&](Address copy) {
    const std::uint64_t mine = key << key_shift | (copy - heap_start) / 8_B;
    for (;; ++probe) {
      const auto found =
          port.compare_and_swap<std::uint64_t>(cursor(), 0, mine, site::forwarding_table);
      if (found >> key_shift == key) return copy_in(found);
      if (found != 0) continue;
      used_[thread.number].push_back(cursor());
      return copy;
    }
  };
  return runtime_.relocation.evacuate(thread, runtime_.objects().inspect(port, object), publish);
}

void ForwardingTables::begin_period() {
  if (runtime_.phase() != Phase::relocating) return;
  for (Thread& thread : runtime_.threads) {
    for (const Address entry : used_[thread.number]) {
      thread.port.store<std::uint64_t>(entry, 0, site::forwarding_table);
    }
    used_[thread.number].clear();
  }
  tables_.resize(runtime_.heap.granules().size());
  Address next = pool_;
  for (const std::size_t granule : runtime_.relocation.collection_set()) {
    const std::uint64_t objects = runtime_.heap.granules()[granule].objects;
    tables_[granule] = {next, std::bit_ceil(2 * objects) - 1};
    next += 8_B * (tables_[granule].mask + 1);
  }
  runtime_.threads.update_roots(
      [&](Thread& thread, Address root) { return relocate(thread, root); });
}

}  // namespace heapline
