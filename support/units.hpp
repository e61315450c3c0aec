#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include "support/errors.hpp"

namespace heapline {

class Bytes {
 public:
  constexpr Bytes() = default;
  constexpr explicit Bytes(std::uint64_t count) : count_(count) {}

  [[nodiscard]] constexpr std::uint64_t count() const { return count_; }
  constexpr auto operator<=>(const Bytes&) const = default;

  constexpr Bytes operator+(Bytes other) const { return Bytes{count_ + other.count_}; }
  constexpr Bytes operator-(Bytes other) const { return Bytes{count_ - other.count_}; }
  constexpr Bytes operator%(Bytes other) const { return Bytes{count_ % other.count_}; }
  constexpr Bytes operator*(std::uint64_t times) const { return Bytes{count_ * times}; }
  constexpr Bytes operator/(std::uint64_t parts) const { return Bytes{count_ / parts}; }
  constexpr std::uint64_t operator/(Bytes unit) const { return count_ / unit.count_; }
  constexpr Bytes& operator+=(Bytes other) { return *this = *this + other; }

 private:
  std::uint64_t count_ = 0;
};

constexpr Bytes operator""_B(unsigned long long count) { return Bytes{count}; }
constexpr Bytes operator""_KiB(unsigned long long count) { return Bytes{count << 10}; }
constexpr Bytes operator""_MiB(unsigned long long count) { return Bytes{count << 20}; }
constexpr Bytes operator""_GiB(unsigned long long count) { return Bytes{count << 30}; }

constexpr Bytes align_up(Bytes size, Bytes unit) { return unit * ((size + unit - 1_B) / unit); }
// The same without a division, for loops over a heap.
constexpr Bytes align_up_to_power_of_two(Bytes size, Bytes unit) {
  return Bytes{(size.count() + unit.count() - 1) & -unit.count()};
}

// A virtual address in this process. The default is null.
class Address {
 public:
  constexpr Address() = default;
  constexpr explicit Address(std::uint64_t value) : value_(value) {}
  static Address of(const void* pointer) {
    return Address{reinterpret_cast<std::uintptr_t>(pointer)};
  }

  [[nodiscard]] constexpr std::uint64_t value() const { return value_; }
  template <class T>
  [[nodiscard]] T* as() const {
    return reinterpret_cast<T*>(value_);
  }
  constexpr explicit operator bool() const { return value_ != 0; }
  constexpr auto operator<=>(const Address&) const = default;

  constexpr Address operator+(Bytes offset) const { return Address{value_ + offset.count()}; }
  constexpr Address operator-(Bytes offset) const { return Address{value_ - offset.count()}; }
  constexpr Bytes operator-(Address lower) const { return Bytes{value_ - lower.value_}; }
  constexpr Address& operator+=(Bytes offset) { return *this = *this + offset; }

 private:
  std::uint64_t value_ = 0;
};

// A number of kernel operations.
using Operations = std::uint64_t;

// Reads "4096", "32KiB" or "1.25 MiB". K, M, G and KB, MB, GB are powers of 1024 too, as they are
// in lscpu, lstopo and the JVM's flags.
Bytes parse_size(std::string_view text, const Location& where);

// "48 KiB", "1.25 MiB": at most two decimals, for people.
std::string format_size(Bytes size);
// "4MiB", "2147483640": exact, and as parse_size reads it.
std::string exact_size(Bytes size);

struct AddressRange {
  Address start, end;

  [[nodiscard]] Bytes size() const { return end - start; }
  [[nodiscard]] bool contains(Address address) const { return address >= start && address < end; }
};

}  // namespace heapline
