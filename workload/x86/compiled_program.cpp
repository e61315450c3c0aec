#include "workload/x86/compiled_program.hpp"

namespace heapline::x86 {
namespace {

struct Call : Frame {
  const ir::Program* program;
  std::size_t thread;
};

std::uint64_t call_runtime(Frame* frame, std::uint64_t function, std::uint64_t second,
                           std::uint64_t first) {
  const Call& call = *static_cast<Call*>(frame);
  return call.program->runtime_functions[function](call.thread, first, second);
}

}  // namespace

CompiledProgram::CompiledProgram(const ir::Program& program, const Options& options)
    : program_(program), code_(encode(program, options).code) {}

void CompiledProgram::Entry::run(std::size_t thread, ir::Context& context, Operations operations,
                                 Hook hook) const {
  if (operations == 0) return;
  Call call{
      {.context = &context, .operations = operations, .call_runtime = call_runtime, .hook = hook},
      program,
      thread};
  code(&call);
  if (call.fault != Frame::no_fault) throw ir::Fault(program->faults[call.fault](call.culprit));
}

}  // namespace heapline::x86
