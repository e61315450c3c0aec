#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "support/units.hpp"
#include "workload/ir/tag.hpp"

namespace heapline {

enum class AccessKind : std::uint8_t {
  load,
  store,
  fetch,  // of instructions
  flush,  // of the line, out of every cache
};

// Aligned so that it lies within one line.
struct Access {
  Address address;
  Site site;
  AccessKind kind;
  std::uint8_t bytes;
  std::uint8_t thread;
  std::uint16_t instruction = by_runtime;  // its index in the program, or in the method
  std::uint16_t body = 0;  // the program's own instructions; or a method's number, plus one

  static constexpr std::uint16_t by_runtime = 0xFFFF;
};

// What a hook is told of an access in the native arm: the site's number above the address.
inline constexpr unsigned hooked_site_shift = 56;
inline std::uint64_t hooked_address(Address address, Site site) {
  return address.value() | std::uint64_t{site.number()} << hooked_site_shift;
}

// Whose traffic it is.
enum class Account : std::uint8_t {
  mutator,
  collector,
  patching,   // a cycle's work on compiled methods
  uncounted,  // restarting a phase: no JVM does it, so the model's caches don't see it
};

// Gathers the accesses of the interpreter and the runtime, in order, and hands them on in batches.
class AccessLog {
 public:
  virtual ~AccessLog() = default;

  void record(const Access& access) {
    const std::size_t used = used_++;
    batch_[used] = access;
    if (used + 1 == batch_.size()) flush();
  }

  // For machine code that writes records itself: the free ones, and then how far it has come.
  [[nodiscard]] std::span<Access> room() { return std::span(batch_).subspan(used_); }
  void written_up_to(const Access* end) {
    used_ = end - batch_.data();
    if (used_ == batch_.size()) flush();
  }

  void note(SlowPath path, std::uint64_t times = 1) {
    if (account_ == Account::mutator || account_ == Account::patching)
      slow_paths_[path.number()] += times;
    if (account_ == Account::patching) paths_while_patching_[path.number()] += times;
  }

  void flush() {
    consume({batch_.data(), used_}, account_);
    flushed_ += used_;
    used_ = 0;
  }

  // How many accesses have been recorded.
  [[nodiscard]] std::uint64_t position() const { return flushed_ + used_; }

  void charge_to(Account account) {
    flush();
    account_ = account;
  }

  // Executions so far, by tag number.
  [[nodiscard]] const std::array<std::uint64_t, max_tags>& slow_paths() const {
    return slow_paths_;
  }
  [[nodiscard]] const std::array<std::uint64_t, max_tags>& paths_while_patching() const {
    return paths_while_patching_;
  }

 private:
  virtual void consume(std::span<const Access> batch, Account account) = 0;

  std::array<Access, 1024> batch_{};
  std::size_t used_ = 0;
  std::uint64_t flushed_ = 0;
  Account account_ = Account::mutator;
  std::array<std::uint64_t, max_tags> slow_paths_{}, paths_while_patching_{};
};

}  // namespace heapline
