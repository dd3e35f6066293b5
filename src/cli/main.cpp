#include <csignal>
#include <exception>
#include <new>

#include "cli/commands.h"
#include "cli/console.h"
#include "support/input_guard.h"
#include "support/subprocess.h"

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // the write fails instead, and gets a message
  mmalab::watch_interruptions();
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
