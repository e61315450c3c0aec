#pragma once

#include <string>
#include <vector>

#include "driver/manifest.hpp"
#include "record/run.hpp"

namespace heapline {

struct Sweep {
  std::vector<ScenarioRecord> scenarios;  // not yet run, though some may be skipped or failed
  Baseline baseline;  // the first barrier; where only layouts are swept, the first layout
  std::vector<ManifestBound> expectations;
  std::vector<std::string> notes;
};

// The product of the manifest's axes after `overrides`, less what can't exist. Allocates no heap.
// Throws an InputError if nothing is left that fits in `memory`.
Sweep plan_sweep(const Manifest& as_written, const std::vector<std::string>& overrides,
                 Bytes memory);

// From --shard's "I/N".
Shard parse_shard(std::string_view text);

// Keeps only the shard's scenarios. Shards differ in size by one at most. As far as that allows, a
// scenario stays with its baseline, and with those that share its heap.
void keep_shard(Run& run, Shard shard);

}  // namespace heapline
