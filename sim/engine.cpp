#include "sim/engine.hpp"

#include <fmt/core.h>

#include "hwmodel/host_memory.hpp"

namespace heapline::sim {
namespace {

// The end of the physical addresses.
Bytes memory_with_tables(const Machine& machine, const AddressSpace& space) {
  const Bytes memory = page_map_for(machine, space, 0).memory();
  return machine.walks.read_tables ? PageTables(memory, machine.page_frames.value, 0).end()
                                   : memory;
}

}  // namespace

Bytes memory_of_engine(const Machine& machine, std::size_t cores) {
  Bytes memory;
  for (const auto& [name, member] : cache_levels) {
    const std::optional<Cache>& cache = machine.*member;
    if (cache) memory += CacheLevel::memory_for(*cache, cores);
  }
  for (const Tlb& tlb : tlbs_for(machine, 4_KiB)) memory += shape_of(tlb).memory() * cores;
  return memory;
}

Bytes require_room_for_engine(const Machine& machine, const AddressSpace& space,
                              std::size_t cores) {
  // Tables that don't fit would not fail to be allocated, but get the process killed.
  if (const Bytes needed = memory_of_engine(machine, cores); needed >= 32_MiB) {
    if (const auto shortage = memory_shortage(needed, available_memory()))
      throw Unavailable("the machine model " + *shortage, "use smaller caches, or fewer threads");
  }
  const Bytes memory = memory_with_tables(machine, space);
  for (const auto& [name, member] : cache_levels) {
    const std::optional<Cache>& cache = machine.*member;
    if (!cache || (member == &Machine::l1i && space.code.size == 0_B)) continue;
    const Bytes reach = cache->line.value * shape_of(*cache).key_limit();
    if (memory < reach) continue;
    throw Unavailable(fmt::format("the simulator holds less than {} with {} lines",
                                  format_size(reach), format_size(cache->line.value)),
                      "use a smaller heap");
  }
  return memory;
}

Engine::Engine(const Machine& machine, const AddressSpace& space, std::size_t cores,
               std::uint64_t seed, VectorPath path)
    : second_(machine, space, require_room_for_engine(machine, space, cores), cores, seed, path),
      first_(machine, space, cores, seed, path) {}

void Engine::replay(std::span<const Access> accesses, Tally& tally,
                    std::vector<Prefetch>* prefetches) {
  batch_.accesses = accesses;
  first_.run(batch_);
  second_.run(batch_, tally, prefetches);
}

}  // namespace heapline::sim
