#include "native/probe/stopwatch.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "workload/x86/assembler.hpp"

namespace heapline::native {
namespace {

namespace asm86 = asmjit::x86;
using asm86::eax, asm86::ecx, asm86::edi, asm86::edx, asm86::rax, asm86::rcx, asm86::rdi,
    asm86::rdx, asm86::rsi;

constexpr std::size_t hook_offset = 64;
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
void emit_dither(x86::Assembler& a, Address list) {
  constexpr std::uint32_t golden = 0x61C88647;
  constexpr unsigned wait_bits = 5;
  a.mov(rdx, list.value());
  a.imul(ecx, asm86::dword_ptr(rdx), golden);
  a.shr(ecx, 32 - wait_bits);
  const asmjit::Label wait = a.newLabel();
  a.bind(wait);
  a.dec(ecx);
  a.jns(wait);
}

std::vector<std::uint8_t> stopwatch_code(Timed timed, Address list, std::size_t capacity) {
  x86::Assembler a;
  a.mov(rax, rdi);
  a.align(asmjit::AlignMode::kCode, hook_offset);
  for (const auto& saved : {rcx, rsi, rdi}) a.push(saved);
  a.mov(rdi, rax);
  a.shr(rdi, hooked_site_shift);
  a.mov(rsi, (std::uint64_t{1} << hooked_site_shift) - 1);
  a.and_(rsi, rax);
  emit_dither(a, list);
  if (timed == Timed::flushed_load) a.clflush(asm86::byte_ptr(rsi));
  a.mfence();  // earlier stores' misses are over, and are not timed again
  if (timed != Timed::translation) {
    a.mov(rax, rsi);
    a.xor_(rax, other_half_of_page);
    a.movzx(eax, asm86::byte_ptr(rax));
  }
  emit_timing(a, timed);
  a.movzx(eax, asm86::byte_ptr(rsi));
  emit_timing(a, timed);

  a.mov(rdx, list.value());
  a.mov(rax, asm86::qword_ptr(rdx));
  a.inc(asm86::qword_ptr(rdx));
  a.and_(eax, capacity - 1);
  a.mov(asm86::dword_ptr(rdx, rax, 2, sizeof(std::uint64_t)), edi);
  for (const auto& saved : {rdi, rsi, rcx}) a.pop(saved);
  a.ret();
  return a.finish();
}

}  // namespace

Stopwatch::Stopwatch(Timed timed) : timed_(timed) { move_list(0); }

void Stopwatch::move_list(std::uint64_t seed) {
  const Address place = memory_.start() + Bytes{alignof(List)} * (seed % places);
  list_ = place.as<List>();
  list_->count = 0;
  code_.emplace(stopwatch_code(timed_, place, list_->timings.size()));
}

const void* Stopwatch::hook() const { return code_->entry<const void>(hook_offset); }

void Stopwatch::empty_into(LatenciesBySite& sites) {
  const std::size_t kept = std::min<std::size_t>(list_->count, list_->timings.size());
  if (kept == 0) return;
  add_timings(std::span(list_->timings).first(kept),
              static_cast<double>(std::exchange(list_->count, 0)) / static_cast<double>(kept),
              sites);
}

}  // namespace heapline::native
