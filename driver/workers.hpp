#pragma once

#include <exception>
#include <functional>
#include <optional>
#include <vector>

#include "hwmodel/affinity.hpp"
#include "support/units.hpp"

// Runs work in child processes, so that a crash ends only that work, and all the memory comes back.
namespace heapline {

// How a worker ended, if not by finishing its work.
struct Death {
  std::string text;           // "crashed (Segmentation fault)"
  bool from_outside = false;  // it was killed, so another try may go well
};

struct Job {
  using Send = std::function<void(std::string_view line)>;  // with its newline

  // In the worker, which has a copy of everything. What it prints goes to stderr.
  std::function<void(const Send&)> work;
  // In this process.
  Send receive = [](std::string_view) {};
  std::function<void(const std::optional<Death>&)> ended = [](const std::optional<Death>&) {};
  std::function<void()> starting = [] {};
  std::size_t cpus = 1;
  Bytes memory{};
};

// What the running jobs may take together. A job that needs more runs alone.
struct Room {
  std::size_t cpus = 1;
  Bytes memory{};
};

// The user or a scheduler has asked this process to stop.
struct Interrupted : std::exception {
  explicit Interrupted(int number) : signal(number) {}

  int signal;
};

// Starts them in order, though the last goes ahead if it fits and the next doesn't. On SIGINT,
// SIGTERM or SIGHUP it throws Interrupted. No worker outlives the call, or this process.
// The process must have no other thread. About once a second, `progress` is told how many jobs are
// done, counting the shares that workers report.
void run_jobs(
    const std::vector<Job>& jobs, Room room = {},
    const std::function<void(double)>& progress = [](double) {});

}  // namespace heapline
