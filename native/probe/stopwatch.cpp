#include "native/probe/stopwatch.hpp"

#include <algorithm>
#include <cstddef>

#include "workload/x86/assembler.hpp"

namespace heapline::native {
namespace {

namespace asm86 = asmjit::x86;
using asm86::eax, asm86::ecx, asm86::edi, asm86::edx, asm86::rax, asm86::rcx, asm86::rdi,
    asm86::rdx, asm86::rsi, asm86::r8;

constexpr std::size_t hook_offset = 64;
// In cycles. The coarsest clocks step every 10 ns.
constexpr unsigned longest_spacing = 48;
constexpr std::size_t timings_of_a_spacing = 256;
// The line whose load brings the page's translation. A nearer one would set off the prefetchers
// that fetch neighbouring lines.
constexpr std::int32_t other_half_of_page = 2048;

// Of the address in rsi. The ticks are shifted into edi.
void emit_timing(x86::Assembler& a, Timed timed) {
  a.lfence();
  a.rdtsc(edx, eax);
  a.lfence();
  a.mov(ecx, eax);
  if (timed == Timed::translation) {
    // A prefetch waits for its translation but not for its line.
    a.prefetcht0(asm86::byte_ptr(rsi));
  } else {
    a.movzx(eax, asm86::byte_ptr(rsi));
  }
  a.lfence();
  a.rdtsc(edx, eax);
  a.lfence();  // or what follows would delay the reading, and the two timings unequally

  a.sub(eax, ecx);
  a.mov(ecx, TimedAccess::most_ticks);
  a.cmp(eax, ecx);
  a.cmova(eax, ecx);
  a.shl(edi, TimedAccess::tick_bits);
  a.or_(edi, eax);
}

// Waits for up to a step of the coarsest clock, so that a regular loop can't fall in with its
// ticks.
void emit_dither(x86::Assembler& a) {
  constexpr std::uint32_t golden = 0x61C88647;
  constexpr unsigned wait_bits = 5;
  a.imul(ecx, asm86::dword_ptr(r8), golden);
  a.shr(ecx, 32 - wait_bits);
  const asmjit::Label wait = a.newLabel();
  a.bind(wait);
  a.dec(ecx);
  a.jns(wait);
}

std::vector<std::uint8_t> stopwatch_code(Timed timed, unsigned spacing) {
  x86::Assembler a;
  const asmjit::Label with_list = a.newLabel();
  a.mov(rax, rdi);
  a.mov(rdx, rsi);
  a.jmp(with_list);
  a.align(asmjit::AlignMode::kCode, hook_offset);
  a.mov(rdx, asm86::qword_ptr(rdx, offsetof(x86::Frame, hook.data)));
  a.bind(with_list);
  for (const auto& saved : {rcx, rsi, rdi, r8}) a.push(saved);
  a.mov(r8, rdx);
  a.mov(rdi, rax);
  a.shr(rdi, hooked_site_shift);
  a.mov(rsi, (std::uint64_t{1} << hooked_site_shift) - 1);
  a.and_(rsi, rax);
  emit_dither(a);
  if (timed == Timed::flushed_load) a.clflush(asm86::byte_ptr(rsi));
  a.mfence();  // earlier stores' misses are over, and are not timed again
  if (timed == Timed::translation) {
    a.xor_(rsi, other_half_of_page);  // a prefetch is slower on a line that another core has taken
  } else {
    a.mov(rax, rsi);
    a.xor_(rax, other_half_of_page);
    a.movzx(eax, asm86::byte_ptr(rax));
  }
  emit_timing(a, timed);
  a.movzx(ecx, asm86::byte_ptr(rsi));
  for (unsigned cycle = 0; cycle < spacing; ++cycle) a.add(ecx, ecx);
  emit_timing(a, timed);

  a.mov(rax, asm86::qword_ptr(r8));
  a.inc(asm86::qword_ptr(r8));
  a.and_(eax, TimingList::capacity - 1);
  a.mov(asm86::dword_ptr(r8, rax, 2, offsetof(TimingList, timings)), edi);
  for (const auto& saved : {r8, rdi, rsi, rcx}) a.pop(saved);
  a.ret();
  return a.finish();
}

}  // namespace

Stopwatch::Stopwatch(Timed timed) : timed_(timed), code_(stopwatch_code(timed, 0)) {}

void Stopwatch::tune(ListSpace& scratch) {
  std::vector<unsigned> unequal(longest_spacing);
  for (unsigned spacing = 0; spacing < longest_spacing; ++spacing) {
    code_.emplace(stopwatch_code(timed_, spacing));
    TimingList& list = scratch.empty_list(0);
    for (std::size_t i = 0; i < timings_of_a_spacing; ++i) time(Address::of(this), list);
    // Rounding alone makes them differ by a tick or two.
    for (const TimedAccess timing : list.kept())
      unequal[spacing] +=
          std::max(timing.first(), timing.again()) - std::min(timing.first(), timing.again()) > 2
              ? 1
              : 0;
  }
  const auto best = static_cast<unsigned>(std::ranges::min_element(unequal) - unequal.begin());
  code_.emplace(stopwatch_code(timed_, best));
}

x86::Hook Stopwatch::hook(TimingList& list) const {
  return {code_->entry<const void>(hook_offset), &list};
}

}  // namespace heapline::native
