#pragma once

#include <algorithm>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>
#include <vector>

#include "hwmodel/metric.hpp"
#include "support/units.hpp"

// A type is described once, by an overload of `code`, which both writes and reads it. So no member
// can be written and then forgotten by the reader.
namespace heapline::codec {

using Json = nlohmann::ordered_json;

inline void require(bool holds, const char* fault) {
  if (!holds) throw std::runtime_error(fault);
}

// Somewhere in a document that is being read or written. Writing changes no value.
struct Place {
  const Json* in = nullptr;
  Json* out = nullptr;

  [[nodiscard]] bool has(const std::string& key) const { return in && in->contains(key); }

  // What the document lacks reads as an empty object.
  Place operator[](const std::string& key) const {
    static const Json nothing = Json::object();
    if (out) return {nullptr, &(*out)[key]};
    require(in->is_object(), "something else stands where an object belongs");
    return {has(key) ? &in->at(key) : &nothing};
  }

  template <class T>
  void holds(const std::string& key, T& value) const {
    if (out || has(key)) code((*this)[key], value);
  }
  // The key is left out for a value that is empty, or false.
  template <class T>
  void may_hold(const std::string& key, T& value) const {
    if (out ? !(value == T{}) : has(key)) code((*this)[key], value);
  }
  // For readers of the file; it follows from the rest.
  void shows(const std::string& key, Json value) const {
    if (out) (*out)[key] = std::move(value);
  }
};

template <class T>
  requires std::is_arithmetic_v<T> || std::is_same_v<T, std::string>
void code(Place place, T& value) {
  if (place.out) {
    *place.out = value;
  } else if (std::is_floating_point_v<T> && place.in->is_null()) {
    value = std::numeric_limits<T>::quiet_NaN();  // which JSON can't hold
  } else {
    require(!std::is_unsigned_v<T> || std::is_same_v<T, bool> || place.in->is_number_unsigned(),
            "something else stands where a count belongs");
    place.in->get_to(value);
  }
}

// What is stored as another type: `from` and `to` convert.
template <class T>
void code_as(Place place, T& value, const auto& to, const auto& from) {
  decltype(to(value)) stored{};
  if (place.out) stored = to(value);
  code(place, stored);
  if (place.in) value = from(stored);
}

inline void code(Place place, Bytes& size) {
  code_as(place, size, std::mem_fn(&Bytes::count), [](std::uint64_t n) { return Bytes{n}; });
}

inline void code(Place place, Metric& metric) {
  code_as(place, metric, [](Metric own) { return spec_of(own).name; }, stored_metric);
}

template <class T>
void code(Place place, std::optional<T>& value) {
  code(place, place.in ? value.emplace() : *value);
}

// `each` codes one element.
template <class Sequence>
void code_each(Place place, Sequence& values, const auto& each) {
  if (place.out) *place.out = Json::array();
  require(place.out || place.in->is_array(), "something else stands where a list belongs");
  if constexpr (requires { values.resize(0); }) {
    if (place.in) values.resize(place.in->size());
  }
  for (std::size_t i = 0; i < values.size(); ++i)
    each(place.out ? Place{nullptr, &place.out->emplace_back()} : Place{&place.in->at(i)},
         values[i]);
}

template <class Sequence>
  requires(!std::is_same_v<Sequence, std::string>) && requires(Sequence s) { s.data(); }
void code(Place place, Sequence& values) {
  code_each(place, values, [](Place element, auto& value) { code(element, value); });
}

// As an object, by name.
template <class Key, class T>
void code(Place place, std::map<Key, T>& values) {
  constexpr bool by_metric = std::is_same_v<Key, Metric>;
  if (place.out) {
    *place.out = Json::object();
    for (auto& [key, value] : values) {
      if constexpr (by_metric) code(place[spec_of(key).name], value);
      if constexpr (!by_metric) code(place[key], value);
    }
    return;
  }
  require(place.in->is_object(), "something else stands where an object belongs");
  for (const auto& [name, value] : place.in->items()) {
    if constexpr (by_metric) code(Place{&value}, values[stored_metric(name)]);
    if constexpr (!by_metric) code(Place{&value}, values[name]);
  }
}

// As a list of objects that each have a `name`.
template <class T>
void code_named(Place place, std::map<std::string, T>& values, const auto& each) {
  std::vector<std::string> names(values.size());
  std::ranges::transform(values, names.begin(), [](const auto& entry) { return entry.first; });
  code_each(place, names, [&](Place element, std::string& name) {
    code(element["name"], name);
    each(element, values[name]);
  });
}

}  // namespace heapline::codec
