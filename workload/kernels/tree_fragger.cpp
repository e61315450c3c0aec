#include <algorithm>

#include "workload/kernels/generator.hpp"
#include "workload/kernels/registry.hpp"
#include "workload/kernels/shuffle.hpp"
#include "workload/kernels/token_bucket.hpp"

namespace heapline {
namespace {

// OpenJDK's TreeFragger. The bits of a node's number, from the top set one down, are the path to
// it: 1 is left and 0 is right. So the root is node 0, and the parent of node n is n / 2.
class TreeFragger final : public Kernel {
 public:
  explicit TreeFragger(const KernelInputs& inputs)
      : payload_length_(static_cast<std::uint32_t>(inputs.parameters.count("payload"))),
        rate_(inputs.parameters.count("rate")),
        replaces_(inputs.parameters.word("action") == "replace"),
        seed_(inputs.seed),
        node_(inputs.types.instance(std::vector(3, FieldKind::reference))),
        bytes_(inputs.types.array(FieldKind::byte1)),
        payload_size_(inputs.types.size_of(bytes_, payload_length_)),
        count_(node_count(inputs)),
        aged_(static_cast<std::uint32_t>(count_ * inputs.parameters.count("replaced_percent") /
                                         100)) {}

  [[nodiscard]] HeapNeeds needs() const override {
    return {.initial = (node_.shape.size + payload_size_) * count_ + payload_size_ * aged_,
            .per_operation = replaces_ ? payload_size_ : 0_B,
            .smallest_object = std::min(node_.shape.size, payload_size_)};
  }

  // An allocation writes every word of its payload.
  [[nodiscard]] std::uint64_t weight() const override {
    return replaces_ ? 1 + payload_length_ / 256 : 1;
  }

  [[nodiscard]] std::optional<std::uint64_t> rate() const override {
    return rate_ == 0 ? std::nullopt : std::optional{rate_};
  }

  void build(Runtime& runtime) override {
    Heap& heap = runtime.heap;
    const auto node_at = [&](std::uint32_t number) {
      return root_ + (node_.shape.size + payload_size_) * number;
    };
    const auto give_payload = [&](Address node) {
      heap.link(node + payload_.offset(), heap.create(bytes_, payload_length_));
    };
    root_ = heap.create(node_);
    give_payload(root_);
    for (std::uint32_t number = 1; number < count_; ++number) {
      const Address node = heap.create(node_);
      give_payload(node);
      heap.link(node_at(number / 2) + (number % 2 == 1 ? left_ : right_).offset(), node);
    }
    if (aged_ > 0) {
      // As if replaced and promoted earlier, with no full collection since.
      const std::vector<std::uint32_t> order = shuffled_indices(count_, seed_);
      for (std::uint32_t i = 0; i < aged_; ++i) give_payload(node_at(order[i]));
    }
    if (rate_ > 0) bucket_.emplace(runtime, rate_);
  }

  void emit(Mutator& m) override {
    const Ref root = m.root([&](std::size_t) { return root_; });
    const Generator random(m, seed_);
    if (!replaces_) {
      const Value lengths = m.variable(Width::w32, [](std::size_t) { return 0; });
      if (bucket_) bucket_->take(m.code());
      lengths += m.load_length(m.load_field(descend(m, root, random.next_below(count_)), payload_));
      return;
    }
    if (bucket_) bucket_->take(m.code());
    const Ref payload = m.allocate(bytes_, payload_length_);
    const Ref node = descend(m, root, random.next_below(count_));
    m.store_field(node, payload_, payload);
  }

 private:
  // The original sizes the tree by what the running JVM allocates for a node and its payload. A
  // forwarding word is left out here, or the tree under Brooks would be smaller than its baseline.
  [[nodiscard]] std::uint32_t node_count(const KernelInputs& inputs) const {
    const Bytes pair = node_.shape.size + payload_size_ - inputs.types.layout().prefix() * 2;
    const Bytes live = 1_MiB * inputs.parameters.count("live_mb");
    return static_cast<std::uint32_t>(std::max<std::uint64_t>(1, live / pair));
  }

  Ref descend(Mutator& m, const Ref& root, const Value& number) const {
    HeapEmitter& e = m.code();
    Ref node(e.copy(root));
    const auto not_root = e.when(number != 0);
    const Value bit = e.copy(1) << e.highest_bit(number);
    const auto step = e.scope();
    {
      const auto turn = e.scope();
      {
        const auto goes_left = e.when(any_bits(number, bit));
        e.assign(node, m.load_field(node, left_));
        e.leave(turn);
      }
      e.assign(node, m.load_field(node, right_));
    }
    bit >>= 1;
    e.repeat_if(step, bit != 0);
    return node;
  }

  std::uint32_t payload_length_;
  std::uint64_t rate_;
  bool replaces_;
  std::uint64_t seed_;
  const Type& node_;
  const Type& bytes_;
  Bytes payload_size_;
  std::uint32_t count_, aged_;
  Field left_{node_, 0, Site{"child"}};
  Field right_{node_, 1, Site{"child"}};
  Field payload_{node_, 2, Site{"payload"}};
  Address root_;
  std::optional<TokenBucket> bucket_;
};

}  // namespace

const KernelKind tree_fragger_kernel{
    .name = "tree-fragger",
    .summary = "TreeFragger: allocate a payload, descend a tree to a random node, store it there",
    .parameters = {{.name = "live_mb",
                    .summary = "MiB of nodes and payloads",
                    .preset = 1000U,
                    .least = 1,
                    .most = 65536},
                   {.name = "payload",
                    .summary = "bytes in a payload",
                    .kind = ParameterSpec::Kind::byte_count,
                    .preset = 16U,
                    .most = (256_KiB).count()},
                   {.name = "rate",
                    .summary = "operations a second over all threads; 0 is unthrottled",
                    .preset = 0U,
                    .most = 1'000'000'000},
                   {.name = "replaced_percent",
                    .summary = "how many payloads were replaced before the run",
                    .preset = 0U,
                    .most = 100},
                   ParameterSpec::one_of(
                       "action", "replace is the original; read only reads the payload's length",
                       {"replace", "read"})},
    .make = make_kernel<TreeFragger>};

}  // namespace heapline
