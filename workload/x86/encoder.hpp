#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "workload/x86/code_form.hpp"

// Turns IR into position-independent x86-64. It only writes bytes, so it runs on any host.
namespace heapline::x86 {

class Assembler;

// Called with the access's `hooked_address` in rax, and the Frame in rdx. It may change only those
// and the flags.
struct Hook {
  const void* code = nullptr;
  void* data = nullptr;
};

// The argument of the encoded function, which is `void (Frame*)` in the System V ABI.
struct Frame {
  static constexpr std::uint64_t no_fault = ~std::uint64_t{0};

  ir::Context* context = nullptr;
  std::uint64_t operations = 0;  // at least 1
  std::uint64_t (*call_runtime)(Frame*, std::uint64_t function, std::uint64_t second,
                                std::uint64_t first) = nullptr;
  Hook hook{};
  std::uint64_t fault = no_fault;
  std::uint64_t culprit = 0;
};

struct Options {
  CodeForm form{};
  bool fenced = false;  // no access starts before its turn, or on a mispredicted path
  bool hooked = false;  // call Frame::hook before each access
  // Emits code before each IR instruction, with the address in rax if that accesses memory. The
  // code may change only rax, rdx and the flags, and may end the run by a jump to the label.
  std::function<void(Assembler&, std::size_t instruction, std::uint32_t exit_label)> before_each{};
};

struct Encoding {
  std::vector<std::uint8_t> code;
  std::vector<std::uint8_t> instruction_counts;  // x86 instructions run by each IR instruction
  std::vector<std::uint32_t> offsets;  // where each IR instruction starts, and the last one ends
};

Encoding encode(const ir::Program& program, const Options& options = {});

// One of the program's methods, to be placed at a multiple of 8. The immediate of a `patchable` is
// its last bytes, and is aligned, so that one store rewrites it.
Encoding encode_method(const ir::Program& program, std::size_t method);

// An x86 instruction, or a comment that names the slow path which starts here.
struct ListingLine {
  std::size_t instruction = 0;  // of the IR
  std::uint32_t offset = 0;
  std::string text;            // in Intel's syntax, the same in every run
  bool accesses_site = false;  // it makes the IR instruction's access
};

// Of the program's instructions or one of its methods, without the code that enters and leaves it.
std::vector<ListingLine> listing_of(const ir::Program& program,
                                    const std::vector<ir::Instruction>& body);

}  // namespace heapline::x86
