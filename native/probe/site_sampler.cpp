#include "native/probe/site_sampler.hpp"

#include <algorithm>
#include <random>

#include "native/stack_shift.hpp"

namespace heapline::native {
namespace {

// The plain loop's end is mispredicted, and the CPU runs on for about this many instructions.
// Fenced operations keep what it fetches there from being the sample's.
constexpr std::size_t run_ahead = 64;
constexpr Bytes most_probe_stack_shift = 1_MiB;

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
[[gnu::noinline]] SiteSampler::Batch SiteSampler::fill_list(const Means& means, Thread& thread,
                                                            Batch batch, std::uint64_t seed,
                                                            TimingList& list) const {
  const x86::CompiledProgram::Entry plain = means.plain, fenced = fenced_.entry(),
                                    timed = timed_.entry();
  const Operations lead_in = lead_in_, mean_gap = gap_;
  const std::size_t number = thread.number;
  const x86::Hook hook = means.stopwatch.hook(list);
  const Port::Hook port_hook =
      timed.program->runtime_functions.empty() ? nullptr : means.stopwatch.port_hook();
  ir::Context context = thread.context;
  std::minstd_rand random(seed);
  const auto run_up_to = [&](const x86::CompiledProgram::Entry& code, Operations wanted) {
    const Operations done = std::min(wanted, batch.left);
    code.run(number, context, done);
    batch.left -= done;
  };
  for (Operations gap = batch.first_gap; list.count < TimingList::usual_count;
       gap = lead_in + mean_gap / 2 + random() % (mean_gap + 1)) {
    run_up_to(plain, gap - std::min(gap, lead_in));
    run_up_to(fenced, std::min(gap, lead_in));
    if (batch.left == 0) break;
    if (port_hook != nullptr) thread.port.set_hook(port_hook, &list);
    timed.run(number, context, 1, hook);
    if (port_hook != nullptr) thread.port.set_hook(nullptr);
    --batch.left;
    ++batch.timed;
  }
  thread.context = context;
  return batch;
}

// A cache or TLB may confuse one of the probe's pages with a hot one of the kernel's, and evict
// that at each timing. So that this can't last, the stack and the list move after each batch.
void SiteSampler::run(const Means& means, Thread& thread, Operations operations,
                      SiteSamples& samples) const {
  std::mt19937_64 random(means.seed);
  // The first sample may come at once, since slow paths crowd at the start of a period.
  Batch batch{operations, random() % (lead_in_ + gap_ + 1)};
  for (; batch.left > 0; batch.first_gap = lead_in_ + gap_) {
    TimingList& list = means.lists.empty_list(random());
    with_stack_lowered(Bytes{random()} % most_probe_stack_shift,
                       [&] { batch = fill_list(means, thread, batch, random(), list); });
    list.add_to(samples.sites);
  }
  samples.operations += static_cast<double>(batch.timed);
}

}  // namespace heapline::native
