#include "report/heap_census.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "analysis/wording.hpp"

namespace heapline::census {
namespace {

const Texts blind_spots{
    "A dump does not record its JVM's layout, or where the objects would lie under another.",
    "It lacks annotations and the JVM's own fields: the JDK's are added from a table, but an "
    "application's @Contended padding is missed, and java.lang.Class is an estimate.",
    "It holds no native memory, no frames of virtual threads, no space between objects, and "
    "nothing about how often each object is used."};

Texts notes_on(const Census& census) {
  Texts notes;
  const Bytes reach = census.alignment * (std::uint64_t{1} << 32);
  for (std::size_t kind = 0; kind < layout_kinds.size(); ++kind) {
    if (!layout_kinds[kind].compressed_references || census.all.bytes[kind] < reach) continue;
    notes.push_back(fmt::format("No JVM could hold this heap under {}: its references reach {}.",
                                layout_kinds[kind].name, format_size(reach)));
  }
  notes.insert(notes.end(), blind_spots.begin(), blind_spots.end());
  return notes;
}

std::string change(Bytes from, Bytes to) {
  if (from == to) return "0";
  return to > from ? '+' + format_size(to - from) : '-' + format_size(from - to);
}

std::string percent_change(Bytes from, Bytes to) {
  if (from == 0_B) return "";
  const double ratio = static_cast<double>(to.count()) / static_cast<double>(from.count());
  return fmt::format("{:+.1f}%", 100 * (ratio - 1));
}

TextTable layouts_table(const Census& census) {
  const Bytes baseline = census.all.bytes[census.baseline];
  TextTable table;
  for (std::size_t kind = 0; kind < layout_kinds.size(); ++kind) {
    const Bytes bytes = census.all.bytes[kind];
    const Bytes forwarded = census.with_forwarding_words(kind);
    table.next_row();
    table.put("layout", std::string(layout_kinds[kind].name));
    table.put_number("bytes", std::to_string(bytes.count()));
    table.put_number("size", format_size(bytes));
    table.put_number("change",
                     kind == census.baseline ? "baseline" : percent_change(baseline, bytes));
    table.put_number("with forwarding words", fmt::format("{} {:>7}", format_size(forwarded),
                                                          percent_change(baseline, forwarded)));
  }
  return table;
}

// The classes that some layout takes furthest from the baseline, in one direction.
TextTable movers_table(const Census& census, std::size_t top, bool growing) {
  const auto distance = [&](const Footprint& one) {
    const auto [least, most] = std::ranges::minmax(one.bytes);
    return growing ? most - one.bytes[census.baseline] : one.bytes[census.baseline] - least;
  };
  std::vector<Footprint> movers = census.classes;
  std::erase_if(movers, [&](const Footprint& one) { return distance(one) == 0_B; });
  std::ranges::stable_sort(movers, std::greater{}, distance);
  movers.resize(std::min(top, movers.size()));
  TextTable table;
  for (const Footprint& one : movers) {
    const Bytes baseline = one.bytes[census.baseline];
    table.next_row();
    table.put_number("objects", std::to_string(one.objects));
    table.put_number(layout_kinds[census.baseline].name, format_size(baseline));
    for (std::size_t kind = 0; kind < layout_kinds.size(); ++kind) {
      if (kind == census.baseline) continue;
      table.put_number(layout_kinds[kind].name, change(baseline, one.bytes[kind]));
    }
    table.put("class", one.name);
  }
  return table;
}

std::string finding_on(const Census& census) {
  const Bytes baseline = census.all.bytes[census.baseline];
  std::multimap<Bytes, std::string> others;
  for (std::size_t kind = 0; kind < layout_kinds.size(); ++kind) {
    const Bytes bytes = census.all.bytes[kind];
    if (kind == census.baseline) continue;
    others.emplace(bytes, fmt::format("{} {} ({})", layout_kinds[kind].name, format_size(bytes),
                                      percent_change(baseline, bytes)));
  }
  Texts ranked;
  for (const auto& entry : others) ranked.push_back(entry.second);
  return fmt::format(
      "These {} objects of {} classes take {} under {}, aligned to {}. The other layouts, the "
      "smallest first: {}.",
      census.all.objects, census.classes.size(), format_size(baseline),
      layout_kinds[census.baseline].name, census.alignment.count(), wording::listed(ranked));
}

}  // namespace

void add_up(Census& census, const std::vector<DumpedClass>& classes) {
  std::map<std::string_view, Footprint> by_name;
  for (std::size_t kind = 0; kind < layout_kinds.size(); ++kind) {
    const DumpLayout layout(classes, {layout_kinds[kind], census.alignment});
    for (ClassNumber number = 0; number < classes.size(); ++number) {
      if (classes[number].objects == 0) continue;
      for (Footprint* sum : {&census.all, &by_name[classes[number].name]}) {
        sum->bytes[kind] += layout.bytes_of(number);
        if (kind == 0) sum->objects += classes[number].objects;
      }
    }
  }
  for (const auto& [name, footprint] : by_name) census.classes.emplace_back(footprint).name = name;
  std::ranges::stable_sort(census.classes, std::greater{},
                           [&](const Footprint& one) { return one.bytes[census.baseline]; });
}

std::string text_of(const Census& census, std::size_t top, const View& view) {
  Document document(view);
  document.sentences({finding_on(census)});
  document.table("", layouts_table(census));
  if (!view.is_markdown || view.details) {
    document.table("Classes that shrink most", movers_table(census, top, false));
    document.table("Classes that grow most", movers_table(census, top, true));
  }
  document.sentences(notes_on(census));
  return document.text();
}

Json json_of(const Census& census) {
  Json layouts;
  for (std::size_t kind = 0; kind < layout_kinds.size(); ++kind) {
    layouts[layout_kinds[kind].name] = {
        {"objects", census.all.objects},
        {"bytes", census.all.bytes[kind].count()},
        {"bytes_with_forwarding_words", census.with_forwarding_words(kind).count()}};
  }
  Json classes = Json::array();
  for (const Footprint& one : census.classes) {
    Json bytes;
    for (std::size_t kind = 0; kind < layout_kinds.size(); ++kind)
      bytes[layout_kinds[kind].name] = one.bytes[kind].count();
    classes.push_back({{"name", one.name}, {"objects", one.objects}, {"bytes", bytes}});
  }
  return {{"findings", Json::array({finding_on(census)})},
          {"alignment", census.alignment.count()},
          {"layouts", layouts},
          {"classes", classes},
          {"notes", notes_on(census)}};
}

}  // namespace heapline::census
