#pragma once

#include <string_view>

#include "record/run.hpp"

namespace heapline {

// From --shard's "I/N".
Shard parse_shard(std::string_view text);

// Keeps only the shard's scenarios. Shards differ in size by one at most. As far as that allows, a
// scenario stays with its baseline, and with those that share its heap.
void keep_shard(Run& run, Shard shard);

}  // namespace heapline
