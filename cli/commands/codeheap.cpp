#include <fmt/core.h>

#include <unordered_map>

#include "cli/command.hpp"
#include "report/text_table.hpp"
#include "workload/code/blob_trace.hpp"

namespace heapline::commands::codeheap {

struct Options {
  std::filesystem::path trace;
  std::string jdk = "25", threshold = "0", kind = "profiled";
  bool unsegmented = false;
  std::optional<std::string> reserved, non_nmethod_size, profiled_size;
};

void add_flags(CLI::App& command, Options& options) {
  command
      .add_option("FILE", options.trace,
                  "A CSV with columns op, id, request_bytes and perhaps kind")
      ->required();
  command.add_option("--jdk", options.jdk, "17 or 25")->type_name("N")->capture_default_str();
  command.add_option("--threshold", options.threshold, "The pools' usage threshold; default: none")
      ->type_name("BYTES");
  command
      .add_option("--kind", options.kind,
                  "For rows without one: profiled, non-profiled or non-nmethod")
      ->capture_default_str();
  command.add_flag("--unsegmented", options.unsegmented, "One heap for every kind");
  const auto add_size = [&](const char* name, auto& size, const char* summary) {
    return command.add_option(name, size, summary)->type_name("BYTES");
  };
  add_size("--reserved", options.reserved, "The whole cache; default: 240MiB");
  add_size("--non-nmethod-size", options.non_nmethod_size, "Default: about 5.6MiB")
      ->excludes("--unsegmented");
  add_size("--profiled-size", options.profiled_size, "Default: half of what the non-nmethods leave")
      ->excludes("--unsegmented");
}

constexpr std::string_view code_usage_caveat =
    "Only the profiled heap's usage is exact in a real JVM. The JVM puts stubs and adapters of its "
    "own in the others, so the usage figures for those are lower bounds.";

CodeCacheSettings code_cache_settings_from(const Options& options) {
  CodeCacheSettings settings;
  settings.jdk = index_of_word(options.jdk, {"17", "25"}, "JDK", {"--jdk"}) == 0 ? 17 : 25;
  settings.segmented = !options.unsegmented;
  std::string flags;
  const auto size = [&](const char* flag, const std::optional<std::string>& text) {
    if (!text) return std::optional<Bytes>();
    flags += fmt::format("{}{}", flags.empty() ? "" : ", ", flag);
    return std::optional(parse_size(*text, {flag}));
  };
  settings.reserved = size("--reserved", options.reserved).value_or(settings.reserved);
  settings.non_nmethod = size("--non-nmethod-size", options.non_nmethod_size);
  settings.profiled = size("--profiled-size", options.profiled_size);
  if (const auto flaw = settings.flaw()) {
    throw InputError({flags}, *flaw,
                     "give sizes like 4MiB or 3000KiB, with the heaps' sum below --reserved");
  }
  return settings;
}

// On every pool that could reach it.
void set_threshold(CodeCache& cache, BlobKind main_kind, Bytes threshold) {
  try {
    cache.set_usage_threshold(main_kind, threshold);
  } catch (const std::invalid_argument& error) {
    throw InputError({"--threshold"}, error.what(), "lower it, or enlarge the heap");
  }
  for (const BlobKind kind : {BlobKind::non_nmethod, BlobKind::profiled, BlobKind::non_profiled}) {
    if (threshold <= cache.pool_for(kind).heap.reserved())
      cache.set_usage_threshold(kind, threshold);
  }
}

struct Blob {
  std::uint32_t line;
  BlobKind kind;
  Bytes request;
  std::optional<Address> address;  // none if there was no room
};

// Freeing a blob that found no room does nothing, so that a trace replays in a smaller cache.
Blob play(const BlobStep& step, const Location& where, CodeCache& cache, Port& port,
          std::unordered_map<std::string, Blob>& blobs) {
  const auto known = blobs.extract(step.id);
  if (step.is_free) {
    if (!known) {
      throw InputError(where, fmt::format("id \"{}\" is freed but is not live", step.id),
                       "allocate it on an earlier row, and free it once");
    }
    if (known.mapped().address) cache.free(port, *known.mapped().address);
    return known.mapped();
  }
  if (known && known.mapped().address) {
    throw InputError(
        where, fmt::format("id \"{}\" is still live from line {}", step.id, known.mapped().line),
        "free it first, or use another id");
  }
  return blobs[step.id] = {step.line, step.kind, step.request,
                           cache.allocate(port, step.kind, step.request)};
}

std::string_view usage_of(const CodePool& pool) { return pool.exact ? "exact" : "lower-bound"; }

Json step_json(const BlobStep& step, const Blob& blob, const CodeCache& cache) {
  const CodePool& usual = cache.pool_for(blob.kind);
  const CodePool& pool = blob.address ? cache.pool_holding(*blob.address) : usual;
  std::string_view result = &pool == &usual ? "placed" : "fallback";
  if (!blob.address) result = "full";
  if (step.is_free) result = blob.address ? "freed" : "skipped";
  return {
      {"op", step.is_free ? "free" : "alloc"},
      {"id", step.id},
      {"request_bytes", blob.request.count()},
      {"offset", blob.address ? Json((*blob.address - pool.heap.first_blob()).count()) : Json()},
      {"used_bytes", pool.heap.used().count()},
      {"committed_bytes", pool.heap.committed().count()},
      {"threshold_count", pool.sensor.count()},
      {"notifications", pool.sensor.notifications()},
      {"pool", pool.name},
      {"usage", usage_of(pool)},
      {"result", result}};
}

Json pool_json(const CodePool& pool) {
  return {{"name", pool.name},
          {"used_bytes", pool.heap.used().count()},
          {"committed_bytes", pool.heap.committed().count()},
          {"max_bytes", pool.heap.reserved().count()},
          {"threshold_bytes", pool.sensor.threshold().count()},
          {"threshold_count", pool.sensor.count()},
          {"notifications", pool.sensor.notifications()},
          {"exceeded", pool.sensor.exceeded(pool.heap.used())},
          {"usage", usage_of(pool)}};
}

Exit act(const Options& options, const Output& output) {
  const CodeCacheSettings settings = code_cache_settings_from(options);
  CodeCache cache(settings);
  const BlobKind kind = blob_kind_named(options.kind, {"--kind"});
  set_threshold(cache, kind, parse_size(options.threshold, {"--threshold"}));

  Json json{{"jdk", settings.jdk}, {"note", code_usage_caveat}, {"pools", Json::array()}};
  Json& steps = json["steps"];
  Port port;
  std::unordered_map<std::string, Blob> blobs;  // by id
  for (const BlobStep& step : read_blob_trace(options.trace, kind)) {
    const Blob blob = play(step, {options.trace, step.line}, cache, port, blobs);
    cache.check_sensors();
    cache.deliver_notifications();
    steps.push_back(step_json(step, blob, cache));
    // Tables drop nulls, and the column would move or go with them.
    if (output.format != "json" && !blob.address) steps.back()["offset"] = "";
  }
  Json& pools = json.at("pools");
  for (const CodePool& pool : cache.pools()) pools.push_back(pool_json(pool));
  const auto table = [&] {
    return fmt::format("{}\n{}\n\n{}", table_of_rows(pools), code_usage_caveat,
                       table_of_rows(steps));
  };
  output.print(table, json, steps);
  return Exit::done;
}

const Command command("codeheap", "Replay allocations and frees in HotSpot's code cache",
                      usual_formats, add_flags, act);

}  // namespace heapline::commands::codeheap
