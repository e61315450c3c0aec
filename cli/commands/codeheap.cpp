#include <fmt/core.h>

#include <stdexcept>
#include <unordered_map>

#include "cli/command.hpp"
#include "importers/blob_trace.hpp"
#include "report/text_table.hpp"
#include "support/spelling.hpp"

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
  const auto add_size = [&](const char* name, std::optional<std::string>& size,
                            const char* summary) {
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

class BlobReplay {
 public:
  BlobReplay(const CodeCacheSettings& settings, const Options& options)
      : cache_(settings),
        file_(options.trace),
        default_kind_(blob_kind_named(options.kind, {"--kind"})) {}

  // On every pool that could reach it.
  void set_threshold(Bytes threshold) {
    try {
      cache_.set_usage_threshold(default_kind_, threshold);
    } catch (const std::invalid_argument& error) {
      throw InputError({"--threshold"}, error.what(), "lower it, or enlarge the heap");
    }
    for (const BlobKind kind :
         {BlobKind::non_nmethod, BlobKind::profiled, BlobKind::non_profiled}) {
      if (threshold <= cache_.pool_for(kind).heap.reserved())
        cache_.set_usage_threshold(kind, threshold);
    }
  }

  Json play(const BlobStep& step) {
    const Blob blob = step.op == BlobOp::alloc ? allocate(step) : free(step);
    cache_.check_sensors();
    cache_.deliver_notifications();
    const CodePool& pool =
        blob.address ? cache_.pool_holding(*blob.address) : cache_.pool_for(blob.kind);
    return {
        {"op", step.op == BlobOp::alloc ? "alloc" : "free"},
        {"id", step.id},
        {"request_bytes", blob.request.count()},
        {"offset", blob.address ? Json((*blob.address - pool.heap.first_blob()).count()) : Json()},
        {"used_bytes", pool.heap.used().count()},
        {"committed_bytes", pool.heap.committed().count()},
        {"threshold_count", pool.sensor.count()},
        {"notifications", pool.sensor.notifications()},
        {"pool", pool.name},
        {"usage", usage_of(pool)},
        {"result", result_of(step.op, blob, pool)}};
  }

  [[nodiscard]] Json pools() const {
    Json rows = Json::array();
    for (const CodePool& pool : cache_.pools()) {
      rows.push_back({{"name", pool.name},
                      {"used_bytes", pool.heap.used().count()},
                      {"committed_bytes", pool.heap.committed().count()},
                      {"max_bytes", pool.heap.reserved().count()},
                      {"threshold_bytes", pool.sensor.threshold().count()},
                      {"threshold_count", pool.sensor.count()},
                      {"notifications", pool.sensor.notifications()},
                      {"exceeded", pool.sensor.exceeded(pool.heap.used())},
                      {"usage", usage_of(pool)}});
    }
    return rows;
  }

 private:
  struct Blob {
    std::uint32_t line;
    BlobKind kind;
    Bytes request;
    std::optional<Address> address;  // none if there was no room
  };

  static std::string_view usage_of(const CodePool& pool) {
    return pool.exact ? "exact" : "lower-bound";
  }

  [[nodiscard]] std::string_view result_of(BlobOp op, const Blob& blob,
                                           const CodePool& pool) const {
    if (op == BlobOp::free) return blob.address ? "freed" : "skipped";
    if (!blob.address) return "full";
    return &pool == &cache_.pool_for(blob.kind) ? "placed" : "fallback";
  }

  Blob allocate(const BlobStep& step) {
    if (const auto known = blobs_.find(step.id); known != blobs_.end() && known->second.address) {
      throw InputError(
          {file_, step.line},
          fmt::format("id \"{}\" is still live from line {}", step.id, known->second.line),
          "free it first, or use another id");
    }
    const BlobKind kind = step.kind.value_or(default_kind_);
    return blobs_[step.id] = {step.line, kind, step.request,
                              cache_.allocate(port_, kind, step.request)};
  }

  // Freeing a blob that found no room does nothing, so that a trace replays in a smaller cache.
  Blob free(const BlobStep& step) {
    const auto known = blobs_.extract(step.id);
    if (known.empty()) {
      throw InputError({file_, step.line},
                       fmt::format("id \"{}\" is freed but is not live", step.id),
                       "allocate it on an earlier row, and free it once");
    }
    if (known.mapped().address) cache_.free(port_, *known.mapped().address);
    return known.mapped();
  }

  CodeCache cache_;
  Port port_;
  std::string file_;
  BlobKind default_kind_;
  std::unordered_map<std::string, Blob> blobs_;
};

Exit act(const Options& options, const Output& output) {
  const CodeCacheSettings settings = code_cache_settings_from(options);
  BlobReplay replay(settings, options);
  replay.set_threshold(parse_size(options.threshold, {"--threshold"}));
  Json played = Json::array();
  for (const BlobStep& step : read_blob_trace(options.trace)) played.push_back(replay.play(step));

  Json json{{"jdk", settings.jdk}, {"note", code_usage_caveat}, {"pools", replay.pools()}};
  Json& steps = json["steps"] = std::move(played);
  // Tables drop nulls, and the column would move or go with them.
  for (Json& step : steps) {
    if (output.format != "json" && step["offset"].is_null()) step["offset"] = "";
  }
  const std::string table = output.format != "table"
                                ? ""
                                : fmt::format("{}\n{}\n\n{}", table_of_rows(json.at("pools")),
                                              code_usage_caveat, table_of_rows(steps));
  output.print(table, json, steps);
  return Exit::done;
}

const Command command("codeheap", "Replay allocations and frees in HotSpot's code cache",
                      usual_formats, add_flags, act);

}  // namespace heapline::commands::codeheap
