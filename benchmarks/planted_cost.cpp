// A plugin whose operation is a number of steps around a ring, so that 103 steps take 3% longer
// than 100 on any CPU.

#include "driver/plugin.hpp"
#include "workload/kernels/shuffle.hpp"

namespace {

using namespace heapline;

class RingSteps final : public Kernel {
 public:
  explicit RingSteps(const KernelInputs& inputs)
      : nodes_(static_cast<std::uint32_t>(inputs.parameters.count("nodes"))),
        steps_(inputs.parameters.count("steps")),
        seed_(inputs.seed),
        node_(inputs.types.instance({FieldKind::reference, FieldKind::byte8, FieldKind::byte8})) {}

  [[nodiscard]] HeapNeeds needs() const override { return {node_.shape.size * nodes_}; }
  [[nodiscard]] std::uint64_t weight() const override { return steps_; }

  void build(Runtime& runtime) override {
    first_ = runtime.heap.create(node_);
    for (std::uint32_t i = 1; i < nodes_; ++i) runtime.heap.create(node_);
    const std::vector<std::uint32_t> ring = shuffled_indices(nodes_, seed_);
    const auto at = [&](std::size_t step) {
      return first_ + node_.shape.size * ring[step % nodes_];
    };
    for (std::size_t step = 0; step < nodes_; ++step)
      runtime.heap.link(at(step) + next_.offset(), at(step + 1));
  }

  void emit(Mutator& m) override {
    const Ref node = m.root([&](std::size_t) { return first_; });
    for (std::uint64_t step = 0; step < steps_; ++step)
      m.code().assign(node, m.load_field(node, next_));
  }

 private:
  std::uint32_t nodes_;
  std::uint64_t steps_, seed_;
  const Type& node_;
  Field next_{node_, 0, Site{"next"}};
  Address first_;
};

}  // namespace

HEAPLINE_PLUGIN {
  register_kernel({.name = "ring-steps",
                   .summary = "some dependent loads, around a ring of objects in random order",
                   .parameters = {{.name = "nodes",
                                   .summary = "in the ring",
                                   .preset = 1000U,
                                   .least = 1,
                                   .most = 1U << 30},
                                  {.name = "steps",
                                   .summary = "in an operation",
                                   .preset = 100U,
                                   .least = 1,
                                   .most = 1000}},
                   .make = make_kernel<RingSteps>});
}
