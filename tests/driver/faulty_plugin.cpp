// A kernel that goes wrong where it is told to, and that logs when it is built; and a barrier that
// loses references.

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "driver/plugin.hpp"

namespace {

using namespace heapline;

void log(std::string_view event, std::uint64_t id) {
  if (const char* file = std::getenv("FAULTY_LOG"))
    std::ofstream(file, std::ios::app) << event << ' ' << id << ' ' << getpid() << '\n';
}

class Faulty final : public Kernel {
 public:
  explicit Faulty(const KernelInputs& inputs)
      : fault_(inputs.parameters.word("fault")),
        id_(inputs.parameters.count("id")),
        claimed_(1_MiB * inputs.parameters.count("claimed_mb")),
        node_(inputs.types.instance({FieldKind::byte8})) {
    if (fault_ == "in-making") std::abort();
  }
  Faulty(const Faulty&) = delete;
  Faulty& operator=(const Faulty&) = delete;
  ~Faulty() override {
    if (object_) log("end", id_);
  }

  // A code heap takes no memory until it is used.
  [[nodiscard]] HeapNeeds needs() const override { return {.initial = 1_MiB, .code = claimed_}; }

  void build(Runtime& runtime) override {
    log("build", id_);
    if (fault_ == "in-building") std::raise(SIGSEGV);
    if (fault_ == "throwing") throw std::runtime_error("no luck");
    if (fault_ == "exiting") _exit(0);
    if (fault_ == "chatting") std::puts("hello from the kernel");
    while (fault_ == "waiting" && !std::filesystem::exists("go")) usleep(2000);
    if (fault_ == "killed-if-compressed" && runtime.objects().layout().kind.compressed_references &&
        !std::filesystem::exists("go"))
      std::raise(SIGKILL);
    object_ = runtime.heap.create(node_);
  }

  void emit(Mutator& m) override {
    const Ref object = m.root([&](std::size_t) { return object_; });
    m.load_primitive(object, {node_, 0, Site{"field"}});
    if (fault_ == "wild-load") m.code().load(Width::w64, {m.code().copy(8)}, Site{"wild"});
  }

 private:
  std::string fault_;
  std::uint64_t id_;
  Bytes claimed_;
  const Type& node_;
  Address object_;
};

class Forgetful final : public Barrier {
 public:
  explicit Forgetful(Runtime& runtime) : heap_(runtime.heap) {}

  Ref load(HeapEmitter& e, const Slot& slot) override { return e.load_reference(slot); }
  void store(HeapEmitter& e, const Slot& slot, const Ref& value) override {
    e.store_reference(slot, value);
  }
  std::vector<Address> take_remembered(Port& port) override {
    std::vector<Address> slots = scan_old_space(heap_, port);
    std::erase_if(slots, [this](Address) { return ++seen_ % 100 == 0; });
    return slots;
  }

 private:
  const Heap& heap_;
  std::size_t seen_ = 0;
};

}  // namespace

HEAPLINE_PLUGIN {
  if (std::getenv("FAULTY_LOADING") != nullptr) std::abort();
  register_kernel(
      {.name = "faulty",
       .summary = "goes wrong",
       .parameters = {ParameterSpec::one_of(
                          "fault", "where",
                          {"none", "in-making", "in-building", "throwing", "exiting", "chatting",
                           "waiting", "wild-load", "killed-if-compressed"}),
                      {.name = "id", .summary = "for the log", .preset = 0U},
                      {.name = "claimed_mb", .summary = "of memory, never used", .preset = 0U}},
       .make = make_kernel<Faulty>});
  register_barrier({.name = "forgetful", .summary = "goes wrong", .make = make_barrier<Forgetful>});
}
