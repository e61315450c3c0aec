#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace heapline {

// Which way of a set a new line takes. docs/model.md defines each.
struct Policy {
  enum class Kind : std::uint8_t { lru, plru, lru_of_plru4, qlru, random };

  // A member of the family, in nanoBench's notation: H<x><y>_M<m>_R<r>_U<u>[_UMO].
  struct Qlru {
    std::uint8_t hit_at_3 = 0, hit_at_2 = 0;  // the age that a hit turns these into
    std::uint8_t inserted_at = 0;
    std::uint8_t replacement = 0, update = 0;
    bool ages_on_miss_only = false;

    bool operator==(const Qlru&) const = default;
  };

  Kind kind = Kind::lru;
  Qlru qlru{};

  // Why a set of so many ways can't have it.
  [[nodiscard]] std::optional<std::string> misfit(std::uint64_t ways) const;
  bool operator==(const Policy&) const = default;
};

inline constexpr std::string_view policy_choices =
    "lru, plru, lru-of-plru4, random, or a QLRU such as qlru-h11-m1-r0-u0";

// Empty if there is none of that name.
std::optional<Policy> policy_named(std::string_view name);

}  // namespace heapline
