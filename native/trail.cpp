#include "native/trail.hpp"

#include <algorithm>
#include <ranges>

#include "workload/x86/assembler.hpp"

namespace heapline::native {
namespace {

constexpr Bytes trail_line = 64_B;

std::vector<std::uint8_t> logging_hook(Address log) {
  using asmjit::x86::ecx, asmjit::x86::qword_ptr, asmjit::x86::rax, asmjit::x86::rcx,
      asmjit::x86::rdx;
  x86::Assembler a;
  a.push(rcx);
  a.mov(rdx, log.value());
  a.mov(rcx, qword_ptr(rdx));
  a.inc(qword_ptr(rdx));
  a.and_(ecx, Trail::most_accesses - 1);
  a.mov(qword_ptr(rdx, rcx, 3, sizeof(std::uint64_t)), rax);
  a.pop(rcx);
  a.ret();
  return a.finish();
}

}  // namespace

Trail::Trail(const ir::Program& program, const Arena& arena)
    : origin_(arena.origin()),
      log_(std::make_unique_for_overwrite<Log>()),
      hook_(logging_hook(Address::of(log_.get()))),
      hooked_(program, {.hooked = true}),
      is_listed_(arena.extent() / trail_line) {}

std::uint64_t Trail::follow(Thread& thread, Operations operations) {
  log_->count = 0;
  hooked_.run(thread.number, thread.context, operations, {hook_.entry<const void>()});
  std::vector<std::uint64_t> newest_first;
  const auto list = [&](std::uint64_t number) {
    if (is_listed_.at(number) || newest_first.size() == most_accesses) return;
    is_listed_[number] = true;
    newest_first.push_back(number);
  };
  for (std::uint64_t back = 1; back <= std::min(log_->count, most_accesses); ++back) {
    const std::uint64_t hooked = log_->hooked_addresses[(log_->count - back) % most_accesses];
    list((Address{hooked % (std::uint64_t{1} << hooked_site_shift)} - origin_) / trail_line);
  }
  std::ranges::for_each(lines_, list);
  lines_ = std::move(newest_first);
  for (const std::uint64_t number : lines_) is_listed_[number] = false;
  return log_->count;
}

void Trail::retrace() const {
  for (const std::uint64_t number : std::views::reverse(lines_))
    static_cast<void>(*(origin_ + trail_line * number).as<volatile std::uint8_t>());
}

}  // namespace heapline::native
