#include <csignal>
#include <exception>
#include <new>

#include "cli/commands.h"
#include "cli/console.h"
#include "support/input_guard.h"
#include "support/output_file.h"

namespace {

// Dies of the signal all the same, so that the shell sees why.
extern "C" void clean_up_and_die(int signal_number) {
  mmalab::remove_unfinished_files();  // NOLINT(bugprone-signal-handler): it only calls unlink
  std::signal(signal_number, SIG_DFL);
  std::raise(signal_number);
}

}  // namespace

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // the write fails instead, and gets a message
  for (const int signal_number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    // A signal that the caller ignores, as nohup does, stays ignored.
    if (std::signal(signal_number, clean_up_and_die) == SIG_IGN)
      std::signal(signal_number, SIG_IGN);
  }
  mmalab::guard_inputs();
  try {
    const int status = mmalab::run_command_line(mmalab::kCommands, argc, argv);
    mmalab::flush_out();
    return status;
  } catch (const std::bad_alloc&) {
    mmalab::print_note("out of memory");
  } catch (const std::exception& error) {
    mmalab::print_note(error.what());
  }
  return mmalab::kExitBadInput;
}
