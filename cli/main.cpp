#include <csignal>
#include <cstdio>
#include <exception>
#include <new>

#include "cli/command.hpp"
#include "driver/workers.hpp"
#include "support/errors.hpp"

namespace heapline {
namespace {

Exit execute_and_explain(int argc, char** argv) {
  try {
    const Exit exit = execute_command_line(argc, argv);
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return exit;
    std::perror("heapline: can't write the output");
  } catch (const InputError& error) {
    tell(error.what());
    return Exit::bad_input;
  } catch (const Unavailable& obstacle) {
    tell(obstacle.what());
    return Exit::not_judged;
  } catch (const Interrupted& stop) {
    std::raise(stop.signal);  // so that a shell's loop stops too
  } catch (const std::bad_alloc&) {
    tell("out of memory; use a smaller heap or machine model");
    return Exit::not_judged;
  } catch (const std::exception& error) {
    tell(error.what());
  }
  return Exit::failed;
}

}  // namespace
}  // namespace heapline

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file size is then an error like a full disk
  return static_cast<int>(heapline::execute_and_explain(argc, argv));
}
