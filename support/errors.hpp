#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace heapline {

// Where the user wrote something: a file and line, or a flag such as "--set size".
struct Location {
  std::string file;
  std::uint32_t line = 0;  // 0: no line applies

  [[nodiscard]] std::string text() const;
  bool operator==(const Location&) const = default;
};

// The user's input is wrong. Exit status 2.
class InputError : public std::runtime_error {
 public:
  InputError(const Location& where, std::string_view cause, std::string_view remedy);
};

// The input is right, but this machine can't do what it asks.
class Unavailable : public std::runtime_error {
 public:
  Unavailable(std::string cause, std::string remedy);

  [[nodiscard]] const std::string& cause() const { return cause_; }
  [[nodiscard]] const std::string& remedy() const { return remedy_; }

 private:
  std::string cause_;
  std::string remedy_;
};

}  // namespace heapline
