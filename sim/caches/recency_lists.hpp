#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "sim/caches/rows.hpp"

namespace heapline::sim {

// LRU sets too wide to search: a hash table finds the entry, and each set is a ring in recency
// order. A touch takes the same time whatever the number of ways.
class RecencyLists {
 public:
  RecencyLists() = default;
  RecencyLists(std::uint32_t sets, std::uint32_t ways);
  // Its entries point to each other.
  RecencyLists(RecencyLists&&) = default;
  RecencyLists& operator=(RecencyLists&&) = default;

  // These two give the tag that made way or was removed, as a row does.
  RowTag touch(std::uint32_t set, std::uint32_t key, RowTag tag) {
    Entry*& newest = newest_[set];
    Entry* const found = find(key);
    if (found == nullptr) {
      newest = newest->newer;
      return replace(*newest, key, tag);
    }
    if (found != newest) {
      found->newer->older = found->older;
      found->older->newer = found->newer;
      found->older = newest;
      found->newer = std::exchange(newest->newer, found);
      newest = found->newer->older = found;
    }
    if ((tag & dirty_bit) != 0) found->tag = tag;
    return tag;
  }
  RowTag remove(std::uint32_t set, std::uint32_t key);

  // Null if the key is not there.
  RowTag* locate(std::uint32_t key) {
    Entry* const found = find(key);
    return found == nullptr ? nullptr : &found->tag;
  }

 private:
  struct Entry {
    std::uint32_t key = 0;
    RowTag tag = 0;
    Entry *newer = nullptr, *older = nullptr;
    Entry* next_in_bucket = nullptr;
  };

  Entry*& bucket_of(std::uint32_t key) { return buckets_[key * 0x9E3779B9U >> bucket_shift_]; }

  Entry* find(std::uint32_t key) {
    Entry* entry = bucket_of(key);
    while (entry != nullptr && entry->key != key) entry = entry->next_in_bucket;
    return entry;
  }

  RowTag replace(Entry& victim, std::uint32_t key, RowTag tag) {
    if (victim.tag != 0) {
      Entry** link = &bucket_of(victim.key);
      while (*link != &victim) link = &(*link)->next_in_bucket;
      *link = victim.next_in_bucket;
    }
    if (tag != 0) victim.next_in_bucket = std::exchange(bucket_of(key), &victim);
    victim.key = key;
    return std::exchange(victim.tag, tag);
  }

  std::vector<Entry> entries_;
  std::vector<Entry*> newest_;  // by set; the ring closes, so the newest's `newer` is the oldest
  std::vector<Entry*> buckets_;
  std::uint16_t bucket_shift_ = 0;
};

}  // namespace heapline::sim
