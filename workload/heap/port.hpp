#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "support/units.hpp"
#include "workload/ir/access_log.hpp"

namespace heapline {

// How the runtime's C++ touches the arena. It always touches the real memory; in the simulator it
// also reports the access. Accesses are atomic, since threads race here as they do in a JVM.
class Port {
 public:
  explicit Port(std::uint8_t thread = 0) : thread_(thread) {}

  // Called before an access, with `hooked_address` of it.
  using Hook = void (*)(std::uint64_t, void* data);

  void report_to(AccessLog* log) { log_ = log; }
  // Until it is set to null.
  void set_hook(Hook hook, void* data = nullptr) {
    hook_data_ = data;
    hook_ = hook;
    unhooked_mask_ = hook == nullptr ? ~std::uint64_t{0} : 0;
  }
  [[nodiscard]] std::uint64_t accesses() const { return accesses_; }

  template <class T>
  [[gnu::always_inline]] T load(Address at, Site site) {
    report(at, sizeof(T), AccessKind::load, site);
    return word<T>(at, site).load(std::memory_order_acquire);
  }

  template <class T>
  [[gnu::always_inline]] void store(Address at, T value, Site site) {
    report(at, sizeof(T), AccessKind::store, site);
    word<T>(at, site).store(value, std::memory_order_release);
  }

  // Gives what was there.
  template <class T>
  T compare_and_swap(Address at, T expected, T desired, Site site) {
    report(at, sizeof(T), AccessKind::load, site);
    report(at, sizeof(T), AccessKind::store, site);
    word<T>(at, site).compare_exchange_strong(expected, desired);
    return expected;
  }

  // Word by word, upward, so `to` may overlap `from` from below.
  void copy(Address to, Address from, Bytes size, Site site) {
    for (Bytes done; done < size; done += 8_B) {
      store(to + done, load<std::uint64_t>(from + done, site), site);
    }
  }

  // Puts the line out of every cache. The caller fences.
  void flush(Address at, Site site) {
    if (log_ != nullptr) log_->record({at, site, AccessKind::flush, 1, thread_});
#if defined(__x86_64__)
    if (log_ == nullptr) __builtin_ia32_clflush(at.as<void>());
#endif
  }

  void note(SlowPath path) {
    if (log_ != nullptr) log_->note(path);
  }

 private:
  // If the branch to the hook is mispredicted, the access goes to address 0. It would otherwise
  // fetch the line that the hook is about to time.
  template <class T>
  std::atomic_ref<T> word(Address at, Site site) const {
    std::uint64_t address = at.value() & unhooked_mask_;
    asm volatile("" : "+r"(address));
    if (hook_ != nullptr) [[unlikely]] {
      hook_(hooked_address(at, site), hook_data_);
      address = at.value();
    }
    return std::atomic_ref<T>(*Address{address}.as<T>());
  }

  void report(Address at, std::uint8_t bytes, AccessKind kind, Site site) {
    ++accesses_;
    if (log_ != nullptr) record(at, bytes, kind, site);
  }
  [[gnu::noinline]] void record(Address at, std::uint8_t bytes, AccessKind kind, Site site) {
    log_->record({at, site, kind, bytes, thread_});
  }

  AccessLog* log_ = nullptr;
  Hook hook_ = nullptr;
  void* hook_data_ = nullptr;
  std::uint64_t unhooked_mask_ = ~std::uint64_t{0};
  std::uint64_t accesses_ = 0;
  std::uint8_t thread_;
};

}  // namespace heapline
