#pragma once

#include <benchmark/benchmark.h>

#include <string>
#include <vector>

namespace heapline::native {

// Google Benchmark takes its flags' defaults from BENCHMARK_ variables, which a user may have set
// for other programs. They would overwrite a file, skip the run, add untimed ones or take counters.
inline void reset_benchmark_flags() {
  static std::vector<std::string> words{"heapline",
                                        "--benchmark_out=",
                                        "--benchmark_list_tests=false",
                                        "--benchmark_min_warmup_time=0",
                                        "--benchmark_perf_counters=",
                                        "--benchmark_format=console",
                                        "--benchmark_out_format=json",
                                        "--benchmark_color=auto",
                                        "--benchmark_time_unit=ns",
                                        "--v=0"};
  std::vector<char*> arguments;
  arguments.reserve(words.size());
  for (std::string& word : words) arguments.push_back(word.data());
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
}

}  // namespace heapline::native
