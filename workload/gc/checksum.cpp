#include "workload/gc/checksum.hpp"

#include <array>
#include <boost/container_hash/hash.hpp>
#include <cstring>
#include <unordered_map>

#include "support/number_set.hpp"

namespace heapline {
namespace {

constexpr Bytes stretch = 256_B;
constexpr std::array<std::uint8_t, stretch.count()> zeros{};

class Digest {
 public:
  explicit Digest(Runtime& runtime)
      : heap_(runtime.heap), objects_(runtime.objects()), seen_(heap_.whole().size() / 8_B) {
    for (const Relocation::Copy& copy : runtime.relocation.copies()) {
      copy_of_[copy.from.value()] = copy.to;
    }
  }

  void add(std::uint64_t word) { boost::hash_combine(value_, word); }

  void add_graph(Address root) {
    add_reference(root);
    while (!unscanned_.empty()) {
      const Address address = unscanned_.back();
      unscanned_.pop_back();
      if (const std::optional<Object> blank = heap_.unwritten(address)) {
        add_fields(*blank, false);
      } else {
        const Object object = objects_.inspect(port_, address);
        add_fields(object, true);
        add_references(object);
      }
    }
  }

  [[nodiscard]] std::uint64_t value() const { return value_; }

 private:
  [[nodiscard]] std::uint64_t word_number(Address address) const {
    return (address - heap_.whole().start) / 8_B;
  }

  void add_reference(Address object) {
    if (!object) return;
    add(word_number(object));
    if (const auto copy = copy_of_.find(object.value()); copy != copy_of_.end()) {
      object = copy->second;
    }
    if (seen_.insert(word_number(object))) unscanned_.push_back(object);
  }

  // The elements of primitive arrays are left out: kernels allocate them uninitialised.
  void add_fields(const Object& object, bool is_written) {
    const Type& type = *object.type;
    add(type.id);
    add(object.length);
    for (std::size_t i = 0; i < type.fields.size(); ++i) {
      if (type.fields[i] == FieldKind::reference) continue;
      std::uint64_t bits = 0;
      if (is_written)
        std::memcpy(&bits, (object.address + type.shape.offsets[i]).as<void>(),
                    objects_.layout().size_of(type.fields[i]).count());
      add(bits);
    }
  }

  void add_references(const Object& object) {
    const auto add_slot = [&](Address slot) {
      const std::uint64_t stored = objects_.load_stored(port_, slot, site::scan);
      if (stored == 0) return;
      add((slot - object.address).count());
      add_reference(objects_.format().decode(stored));
    };
    if (object.type->element != FieldKind::reference)
      return objects_.for_each_slot(object, add_slot);
    // Some heaps are gigabytes of nulls.
    const Address end = objects_.element_slot(object.address, object.length);
    for (Address from = objects_.element_slot(object.address, 0); from < end; from += stretch) {
      if (std::memcmp(from.as<void>(), zeros.data(), std::min(stretch, end - from).count()) != 0)
        objects_.for_each_slot(object, add_slot, from, from + stretch);
    }
  }

  const Heap& heap_;
  const Objects& objects_;
  Port port_;
  std::unordered_map<std::uint64_t, Address> copy_of_;
  NumberSet seen_;
  std::vector<Address> unscanned_;
  std::size_t value_ = 0;
};

}  // namespace

std::uint64_t checksum_of(Runtime& runtime, const std::vector<ir::Register>& variables,
                          std::size_t floats) {
  Digest digest(runtime);
  for (Thread& thread : runtime.threads) {
    for (const ir::Register variable : variables) digest.add(thread.context[variable]);
    for (std::size_t i = 0; i < floats; ++i) digest.add(thread.context.floats[i]);
    digest.add(thread.port.accesses());
    for (const ir::Register root : runtime.threads.roots()) {
      digest.add_graph(runtime.threads.from_register(thread.context[root]));
    }
  }
  return digest.value();
}

}  // namespace heapline
