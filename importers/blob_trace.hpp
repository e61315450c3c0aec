#pragma once

#include <filesystem>

#include "support/errors.hpp"
#include "workload/code/code_cache.hpp"

// The CSV of allocations and frees that `heapline codeheap` replays. See docs/code-heap.md.
namespace heapline {

enum class BlobOp : std::uint8_t { alloc, free };

struct BlobStep {
  std::uint32_t line = 0;
  BlobOp op = BlobOp::alloc;
  std::string id;
  // Only for an allocation.
  Bytes request{};
  std::optional<BlobKind> kind{};
};

std::vector<BlobStep> read_blob_trace(const std::filesystem::path& path);

BlobKind blob_kind_named(std::string_view name, const Location& where);

}  // namespace heapline
