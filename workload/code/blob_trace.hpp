#pragma once

#include <filesystem>

#include "support/errors.hpp"
#include "workload/code/code_cache.hpp"

// The CSV of allocations and frees that `heapline codeheap` replays. See docs/code-heap.md.
namespace heapline {

struct BlobStep {
  std::uint32_t line = 0;
  bool is_free = false;
  std::string id;
  // Only for an allocation.
  Bytes request{};
  BlobKind kind{};
};

std::vector<BlobStep> read_blob_trace(const std::filesystem::path& path, BlobKind default_kind);

BlobKind blob_kind_named(std::string_view name, const Location& where);

}  // namespace heapline
