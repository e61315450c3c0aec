#include "native/probe/site_sampler.hpp"

#include <algorithm>
#include <random>

namespace heapline::native {
namespace {

// The plain loop's end is mispredicted, and the CPU runs on for about this many instructions.
// Fenced operations keep what it fetches there from being the sample's.
constexpr std::size_t run_ahead = 64;

Operations operations_in(std::size_t instructions, const ir::Program& program) {
  const auto last =
      std::ranges::find(program.instructions, ir::Opcode::next_operation, &ir::Instruction::opcode);
  return 1 + instructions / (1 + (last - program.instructions.begin()));
}

}  // namespace

SiteSampler::SiteSampler(const ir::Program& program, Operations gap)
    : fenced_(program, {.fenced = true}),
      timed_(program, {.fenced = true, .hooked = true}),
      gap_(gap),
      lead_in_(operations_in(run_ahead, program)) {}

// Each page and line that the loop touches is taken from the kernel, so it works on local copies.
void SiteSampler::run(x86::CompiledProgram::Entry plain, Thread& thread, Operations operations,
                      Stopwatch& stopwatch, std::uint64_t seed, SiteSamples& samples) const {
  const x86::CompiledProgram::Entry fenced = fenced_.entry(), timed = timed_.entry();
  const Operations lead_in = lead_in_, mean_gap = gap_;
  const std::size_t number = thread.number;
  const void* const hook = stopwatch.hook();
  const Port::Hook port_hook =
      timed.program->runtime_functions.empty() ? nullptr : stopwatch.port_hook();
  const std::uint64_t& timings = stopwatch.count();
  ir::Context context = thread.context;
  std::minstd_rand random(seed);
  Operations timed_operations = 0;

  const auto next_gap = [&] { return lead_in + mean_gap / 2 + random() % (mean_gap + 1); };
  const auto run_up_to = [&](const x86::CompiledProgram::Entry& code, Operations wanted) {
    const Operations done = std::min(wanted, operations);
    code.run(number, context, done);
    operations -= done;
  };
  // The first sample may come at once, since slow paths crowd at the start of a period.
  const Operations first_gap = next_gap();
  for (Operations gap = random() % (first_gap + 1);; gap = next_gap()) {
    run_up_to(plain, gap - std::min(gap, lead_in));
    run_up_to(fenced, std::min(gap, lead_in));
    if (operations-- == 0) break;
    if (port_hook != nullptr) thread.port.set_hook(port_hook);
    timed.run(number, context, 1, hook);
    if (port_hook != nullptr) thread.port.set_hook(nullptr);
    ++timed_operations;
    if (timings >= Stopwatch::usual_count) stopwatch.empty_into(samples.sites);
  }
  thread.context = context;
  stopwatch.empty_into(samples.sites);
  samples.operations += static_cast<double>(timed_operations);
}

}  // namespace heapline::native
