#include <bit>

#include "workload/kernels/generator.hpp"
#include "workload/kernels/registry.hpp"

namespace heapline {
namespace {

// OpenJDK's ReadBarriersCachePressure: target[i][j][k] in a cube of reference arrays.
class ReadCachePressure final : public Kernel {
 public:
  explicit ReadCachePressure(const KernelInputs& inputs)
      : size_(static_cast<std::uint32_t>(inputs.parameters.count("size"))),
        high_bits_(inputs.parameters.word("index_bits") == "high"),
        seed_(inputs.seed),
        array_(inputs.types.array(FieldKind::reference)),
        array_size_(inputs.types.size_of(array_, size_)) {}

  [[nodiscard]] HeapNeeds needs() const override {
    return {.initial = array_size_ * (1 + size_ + std::uint64_t{size_} * size_),
            .smallest_object = array_size_,
            .unreached = high_bits_ ? 0_B : array_size_ * size_ * (size_ - 1)};
  }

  void build(Runtime& runtime) override {
    Heap& heap = runtime.heap;
    const auto new_array_in = [&](Address parent, std::uint32_t index, bool is_reached) {
      const Address array =
          is_reached ? heap.create(array_, size_) : heap.create_unreached(array_, size_);
      heap.link(heap.objects().element_slot(parent, index), array);
      return array;
    };
    target_ = heap.create(array_, size_);
    for (std::uint32_t i = 0; i < size_; ++i) {
      const Address plane = new_array_in(target_, i, true);
      for (std::uint32_t j = 0; j < size_; ++j)
        new_array_in(plane, j, high_bits_ || j == (i * multiplier + increment) % size_);
    }
  }

  void emit(Mutator& m) override {
    const Ref target = m.root([&](std::size_t) { return target_; });
    // Every element is null, so the last row reached is what shows where the arms have been.
    const Ref row = m.root([](std::size_t) { return Address{}; });
    const Value t =
        m.variable(Width::w32, [&](std::size_t thread) { return thread_seed(seed_, thread); });

    const Value i = next_index(t);
    const Value j = next_index(t);
    const Value k = next_index(t);
    m.code().assign(row, m.load_element(m.load_element(target, i), j));
    m.load_element(row, k);
  }

 private:
  static constexpr std::uint32_t multiplier = 1664525, increment = 1013904223;

  // The low n bits of this generator repeat every 2^n steps, so they give only `size` paths.
  [[nodiscard]] Value next_index(const Value& t) const {
    t *= multiplier;
    t += increment;
    return high_bits_ ? t.widened() >> (32 - std::countr_zero(size_)) : t & (size_ - 1);
  }

  std::uint32_t size_;
  bool high_bits_;
  std::uint64_t seed_;
  const Type& array_;
  Bytes array_size_;
  Address target_;
};

}  // namespace

const KernelKind read_cache_pressure_kernel{
    .name = "read-cache-pressure",
    .summary = "ReadBarriersCachePressure: three lengths and three elements of a cube of arrays",
    .parameters = {{.name = "size",
                    .summary = "the length of every array; the heap grows with its cube",
                    .kind = ParameterSpec::Kind::power_of_two,
                    .preset = 128U,
                    .least = 1,
                    .most = 8192},
                   ParameterSpec::one_of("index_bits",
                                         "low is the original, and visits only `size` paths",
                                         {"low", "high"})},
    .make = make_kernel<ReadCachePressure>};

}  // namespace heapline
