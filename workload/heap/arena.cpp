#include "workload/heap/arena.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>

#include "support/descriptor.hpp"

namespace heapline {
namespace {

Unavailable mapping_failed(Bytes size) {
  return {fmt::format("can't map {} ({})", format_size(size), std::strerror(errno)),
          "use a smaller heap, or lift the limit on address space (ulimit -v)"};
}

}  // namespace

Arena::Arena(const Shape& shape) : shape_(shape) {
  shape_.size = align_up(shape.size, page_size(Pages::huge));
  view_span_ = Bytes{std::bit_ceil(shape_.size.count())};
  const Bytes below_start = shape.coloured_views ? view_span_ * 4 : 0_B;
  const Bytes alignment =
      shape.coloured_views ? view_span_ * 8 : std::max(shape.alignment, page_size(Pages::huge));
  const Bytes span = shape.offset ? std::max(alignment, offset_span) : alignment;
  const Bytes offset = alignment * (shape.offset.value_or(0_B) % span / alignment);
  reserved_ = span + offset + below_start + shape_.size;
  void* const reservation = mmap(nullptr, reserved_.count(), PROT_NONE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (reservation == MAP_FAILED) throw mapping_failed(reserved_);
  reservation_ = Address::of(reservation);
  origin_ = Address{} + align_up(reservation_ - Address{}, span) + offset;
  start_ = origin_ + below_start;
  try {
    if (!shape.coloured_views) {
      map_view(start_, MAP_PRIVATE | MAP_ANONYMOUS, -1);
      return;
    }
    const Descriptor file(memfd_create("heapline-heap", MFD_CLOEXEC));
    if (ftruncate(file.number(), static_cast<off_t>(shape_.size.count())) != 0) {
      throw mapping_failed(shape_.size);
    }
    for (const unsigned view : {1, 2, 4}) {
      map_view(origin_ + view_span_ * view, MAP_SHARED, file.number());
    }
  } catch (const Unavailable&) {
    munmap(reservation, reserved_.count());
    throw;
  }
}

Arena::~Arena() { munmap(reservation_.as<void>(), reserved_.count()); }

void Arena::map_view(Address at, int flags, int file) const {
  if (mmap(at.as<void>(), shape_.size.count(), PROT_READ | PROT_WRITE,
           flags | MAP_FIXED | MAP_NORESERVE, file, 0) == MAP_FAILED) {
    throw mapping_failed(shape_.size);
  }
  // Only advice: huge_page_share() tells what came of it.
  madvise(at.as<void>(), shape_.size.count(),
          shape_.backed_by.value_or(shape_.pages) == Pages::huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

Address Arena::reserve(Bytes size) {
  const Address from = start_ + used_;
  used_ += align_up(size, page_size(Pages::small));
  if (used_ > shape_.size) throw std::length_error("the side structures outgrew the arena");
  return from;
}

Address Arena::carve(Bytes size) {
  const Address from = reserve(size);
  commit(from, size);
  return from;
}

const CodeSpace& Arena::map_code(Bytes size) {
  code_ = {reserve(size), reserve(size), size};
  const Descriptor file(memfd_create("heapline-code", MFD_CLOEXEC));
  const auto map = [&](Address at, int protection) {
    return mmap(at.as<void>(), size.count(), protection, MAP_SHARED | MAP_FIXED, file.number(),
                0) != MAP_FAILED;
  };
  if (ftruncate(file.number(), static_cast<off_t>(size.count())) != 0 ||
      !map(code_.writable, PROT_READ | PROT_WRITE) || !map(code_.executable, PROT_READ)) {
    throw mapping_failed(size);
  }
  return code_;
}

void Arena::allow_execution() const {
  if (code_.size == 0_B ||
      mprotect(code_.executable.as<void>(), code_.size.count(), PROT_READ | PROT_EXEC) == 0)
    return;
  throw Unavailable(fmt::format("can't make the code heap executable ({})", std::strerror(errno)),
                    "allow it in the security policy, or use --arms sim");
}

void Arena::commit(Address from, Bytes size) {
  // Only advice, which saves a fault for each page.
  madvise(from.as<void>(), size.count(), MADV_POPULATE_WRITE);
  for (Bytes offset; offset < size; offset += page_size(Pages::small)) {
    // One write fault; a load and then a store would take two.
    __atomic_fetch_or((from + offset).as<volatile std::uint8_t>(), 0, __ATOMIC_RELAXED);
  }
}

void Arena::discard() const {
  madvise(start_.as<void>(), shape_.size.count(), has_views() ? MADV_REMOVE : MADV_DONTNEED);
}

double Arena::huge_page_share() const {
  std::ifstream smaps("/proc/self/smaps");
  double resident = 0;
  double huge = 0;
  bool ours = false;
  for (std::string line; std::getline(smaps, line);) {
    std::istringstream words(line);
    std::string key;
    double kibibytes = 0;
    words >> key >> kibibytes;
    if (!key.ends_with(':')) {
      const Address mapping{std::stoull(key, nullptr, 16)};
      ours = mapping >= start_ && mapping < start_ + shape_.size;
    } else if (ours && key == "Rss:") {
      resident += kibibytes;
    } else if (ours && (key == "AnonHugePages:" || key == "ShmemPmdMapped:")) {
      huge += kibibytes;
    }
  }
  return resident > 0 ? huge / resident : 0;
}

}  // namespace heapline
