#pragma once

#include <vector>

#include "workload/heap/bitmap.hpp"
#include "workload/heap/threads.hpp"

namespace heapline {

// The mutator's share of concurrent marking: the objects that its barriers hand to the marker.
// The marker's own threads are not modelled.
class Marking {
 public:
  Marking(Heap& heap, std::size_t threads);

  void mark(Thread& thread, Address object);
  [[nodiscard]] bool is_marked(Port& port, Address object) const {
    return marks_.test(port, object);
  }
  // What the thread has marked since the phase began: its mark stack.
  [[nodiscard]] const std::vector<Address>& marked_by(const Thread& thread) const {
    return marked_[thread.number];
  }
  void clear(Port& port);

 private:
  Bitmap marks_;
  ByThread<std::vector<Address>> marked_;
};

}  // namespace heapline
