#include "driver/workers.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <list>

#include "support/descriptor.hpp"
#include "support/errors.hpp"
#include "support/worker.hpp"

namespace heapline {
namespace {

constexpr std::array stop_signals{SIGINT, SIGTERM, SIGHUP};

// While it lasts, a request to stop is something to read.
class StopRequests {
 public:
  StopRequests() {
    sigset_t watched;
    sigemptyset(&watched);
    for (const int number : stop_signals) {
      struct sigaction action{};
      sigaction(number, nullptr, &action);
      if (action.sa_handler != SIG_IGN) sigaddset(&watched, number);  // as under nohup
    }
    sigprocmask(SIG_BLOCK, &watched, &mask_before_);
    file_ = Descriptor(signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK));
  }
  StopRequests(const StopRequests&) = delete;
  StopRequests& operator=(const StopRequests&) = delete;
  ~StopRequests() { let_through(); }

  [[nodiscard]] int descriptor() const { return file_.number(); }
  void let_through() const { sigprocmask(SIG_SETMASK, &mask_before_, nullptr); }
  void throw_if_any() const {
    signalfd_siginfo request{};
    if (read(file_.number(), &request, sizeof request) > 0)
      throw Interrupted(static_cast<int>(request.ssi_signo));
  }

 private:
  sigset_t mask_before_{};
  Descriptor file_;
};

[[noreturn]] void be_worker(const Job& job, const Descriptor& pipe, pid_t parent,
                            const StopRequests& requests) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  std::signal(SIGTERM, SIG_DFL);
  requests.let_through();
  dup2(STDERR_FILENO, STDOUT_FILENO);
  int status = 0;
  try {
    job.work([&](std::string_view line) {
      while (!line.empty()) {
        const ssize_t taken = TEMP_FAILURE_RETRY(write(pipe.number(), line.data(), line.size()));
        if (taken < 0) _exit(1);
        line.remove_prefix(taken);
      }
    });
  } catch (const Interrupted& stop) {
    std::raise(stop.signal);
  } catch (...) {
    status = 1;
  }
  std::fflush(stdout);
  _exit(status);
}

std::optional<Death> death_of(int status) {
  if (WIFEXITED(status)) {
    if (WEXITSTATUS(status) == 0) return std::nullopt;
    return Death{fmt::format("ended with status {}", WEXITSTATUS(status))};
  }
  const int number = WTERMSIG(status);
  if (number == SIGKILL) return Death{"was killed, perhaps for want of memory", true};
  if (std::ranges::count(stop_signals, number) > 0)
    return Death{fmt::format("was stopped ({})", strsignal(number)), true};
  return Death{fmt::format("crashed ({})", strsignal(number))};
}

// In memory that a fork leaves shared.
struct Unmap {
  void operator()(std::atomic<double>* share) const { munmap(share, sizeof *share); }
};
using SharedShare = std::unique_ptr<std::atomic<double>, Unmap>;

// Null if it can't be had.
SharedShare new_shared_share() {
  void* const memory = mmap(nullptr, sizeof(std::atomic<double>), PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return SharedShare(memory == MAP_FAILED ? nullptr : new (memory) std::atomic<double>(0));
}

class Pool {
 public:
  Pool(Room room, std::size_t jobs) : room_(room), has_cpus_to_spare_(room.cpus >= 2 * jobs) {
    std::signal(SIGCHLD, SIG_DFL);  // if it is ignored, no worker has a status
  }
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  // Not SIGKILL, so that a worker with workers of its own waits for those.
  ~Pool() {
    for (const Worker& worker : workers_) kill(worker.pid, SIGTERM);
    for (Worker& worker : workers_) {
      worker.pipe = {};
      wait_for(worker);
    }
  }

  [[nodiscard]] bool idle() const { return workers_.empty(); }

  [[nodiscard]] double jobs_done() const {
    auto done = static_cast<double>(ended_);
    for (const Worker& worker : workers_) done += worker.share ? worker.share->load() : 0;
    return done;
  }

  // False if it must wait for others to end.
  bool start(const Job& job) {
    if (!idle() && !has_room_for(job)) return false;
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return refused();
    Descriptor our_end(ends[0]);
    const Descriptor its_end(ends[1]);
    SharedShare share = new_shared_share();
    job.starting();
    std::fflush(stdout);
    const pid_t parent = getpid();
    const pid_t pid = fork();
    if (pid < 0) return refused();
    if (pid == 0) {
      our_end = {};
      heapline::worker::shown_share = share.get();
      heapline::worker::has_spare_cpu = has_cpus_to_spare_;
      for (Worker& other : workers_) other.pipe = {};
      be_worker(job, its_end, parent, requests_);
    }
    workers_.push_back({&job, pid, std::move(our_end), {}, std::move(share)});
    return true;
  }

  // Waits until some worker has something to say, or has ended.
  void attend() {
    std::vector<pollfd> watched{{requests_.descriptor(), POLLIN, 0}};
    for (const Worker& worker : workers_) watched.push_back({worker.pipe.number(), POLLIN, 0});
    TEMP_FAILURE_RETRY(poll(watched.data(), watched.size(), 1000));
    auto worker = workers_.begin();
    for (std::size_t i = 1; i < watched.size(); ++i) {
      const auto current = worker++;
      if (watched[i].revents == 0 || listen_to(*current)) continue;
      const Job& job = *current->job;
      const int status = wait_for(*current);
      workers_.erase(current);
      ++ended_;
      // Ctrl-C reaches the workers too, and that is no failure of theirs.
      requests_.throw_if_any();
      job.ended(death_of(status));
    }
    requests_.throw_if_any();
  }

 private:
  struct Worker {
    const Job* job;
    pid_t pid;
    Descriptor pipe;
    std::string unread;
    SharedShare share;
  };

  [[nodiscard]] bool has_room_for(const Job& job) const {
    Room needed{job.cpus, job.memory};
    for (const Worker& worker : workers_) {
      needed.cpus += worker.job->cpus;
      needed.memory += worker.job->memory;
    }
    return needed.cpus <= room_.cpus && needed.memory <= room_.memory;
  }

  [[nodiscard]] bool refused() const {
    if (!idle()) return false;
    throw Unavailable(fmt::format("can't start a process ({})", std::strerror(errno)),
                      "free some memory, or lift the limit on processes or files (ulimit -u, -n)");
  }

  // False once it has closed its pipe.
  static bool listen_to(Worker& worker) {
    std::array<char, std::size_t{1} << 16> block;
    const ssize_t got = TEMP_FAILURE_RETRY(read(worker.pipe.number(), block.data(), block.size()));
    if (got <= 0) return false;
    worker.unread.append(block.data(), got);
    for (std::size_t end = 0; (end = worker.unread.find('\n')) != std::string::npos;) {
      worker.job->receive(std::string_view(worker.unread).substr(0, end + 1));
      worker.unread.erase(0, end + 1);
    }
    return true;
  }

  static int wait_for(const Worker& worker) {
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(worker.pid, &status, 0));
    return status;
  }

  Room room_;
  bool has_cpus_to_spare_;
  StopRequests requests_;
  std::list<Worker> workers_;
  std::size_t ended_ = 0;
};

}  // namespace

void run_jobs(const std::vector<Job>& jobs, Room room,
              const std::function<void(double)>& progress) {
  Pool pool(room, jobs.size());
  auto next = jobs.begin();
  auto end = jobs.end();
  while (next != end || !pool.idle()) {
    if (next != end && pool.start(*next)) {
      ++next;
    } else if (next != end && pool.start(*(end - 1))) {
      --end;
    } else {
      pool.attend();
      progress(pool.jobs_done());
    }
  }
}

}  // namespace heapline
