#include "support/subprocess.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "support/error.h"
#include "support/unfinished.h"

namespace mmalab {
namespace {

constexpr std::array kInterruptions{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};

// A signal handler reads these, so they take no lock. 0 marks a free slot.
std::array<std::atomic<pid_t>, 1024> running_groups;
std::array<struct sigaction, NSIG> earlier_actions;

void kill_groups_and_pass_on(int signal_number, siginfo_t* info, void* context) {
  for (const auto& slot : running_groups) {
    if (const pid_t group = slot.load(); group != 0) kill(-group, SIGKILL);
  }
  const struct sigaction& earlier = earlier_actions[signal_number];
  if ((earlier.sa_flags & SA_SIGINFO) != 0) {
    earlier.sa_sigaction(signal_number, info, context);
  } else if (earlier.sa_handler != SIG_DFL) {
    earlier.sa_handler(signal_number);
  } else {
    // Dies of the signal all the same, so that the shell sees why.
    remove_unfinished_files();
    sigaction(signal_number, &earlier, nullptr);
    raise(signal_number);
  }
}

void install_handlers() {
  for (const int signal_number : kInterruptions) {
    struct sigaction& earlier = earlier_actions[signal_number];
    sigaction(signal_number, nullptr, &earlier);
    if (earlier.sa_handler == SIG_IGN) continue;  // as under nohup
    struct sigaction action {};
    action.sa_sigaction = kill_groups_and_pass_on;
    action.sa_flags = SA_SIGINFO | (earlier.sa_flags & SA_RESTART);
    sigaction(signal_number, &action, nullptr);
  }
}

// Holds signals back from this thread while it lives.
class BlockedSignals {
 public:
  template <typename Numbers>
  explicit BlockedSignals(const Numbers& numbers) {
    sigemptyset(&blocked_);
    for (const int number : numbers) sigaddset(&blocked_, number);
    pthread_sigmask(SIG_BLOCK, &blocked_, &earlier_);
  }
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &earlier_, nullptr); }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;

  void discard_pending() const {
    const timespec at_once{};
    sigtimedwait(&blocked_, nullptr, &at_once);
  }

 private:
  sigset_t blocked_{};
  sigset_t earlier_{};
};

// One of the child's standard streams. Our end never blocks.
class ChildPipe {
 public:
  explicit ChildPipe(bool child_reads) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
      throw Error("cannot make a pipe: ", std::strerror(errno));
    }
    theirs_ = ends[child_reads ? 0 : 1];
    ours_ = ends[child_reads ? 1 : 0];
    fcntl(ours_, F_SETFL, O_NONBLOCK);
  }
  ~ChildPipe() {
    close_ours();
    close_theirs();
  }
  ChildPipe(const ChildPipe&) = delete;
  ChildPipe& operator=(const ChildPipe&) = delete;

  int ours() const { return ours_; }
  int theirs() const { return theirs_; }
  bool is_open() const { return ours_ >= 0; }
  void close_ours() { close_end(ours_); }
  void close_theirs() { close_end(theirs_); }

  // Sends what the pipe has room for, and closes it after the last byte or if nobody reads.
  void send(std::string_view& rest) {
    if (!is_open()) return;
    const BlockedSignals broken_pipe(std::array{SIGPIPE});
    const ssize_t count = write(ours_, rest.data(), rest.size());
    const bool failed = count < 0 && errno != EAGAIN && errno != EINTR;
    broken_pipe.discard_pending();
    if (count > 0) rest.remove_prefix(count);
    if (failed || rest.empty()) close_ours();
  }

  // Returns whether anything came.
  bool receive(std::string& text) {
    if (!is_open()) return false;
    std::array<char, 1 << 16> buffer;
    const ssize_t count = read(ours_, buffer.data(), buffer.size());
    if (count > 0) text.append(buffer.data(), count);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) close_ours();
    return count > 0;
  }

 private:
  static void close_end(int& end) {
    if (end >= 0) close(end);
    end = -1;
  }

  int ours_ = -1;
  int theirs_ = -1;
};

class ChildProcess {
 public:
  // `streams` become its descriptors 0, 1 and 2.
  ChildProcess(const std::vector<std::string>& argv, const std::filesystem::path& folder,
               const std::array<int, 3>& streams) {
    watch_interruptions();
    // No interruption may come between the start and the entry in running_groups.
    const BlockedSignals interruptions(kInterruptions);
    spawn(argv, folder, streams);
    for (auto& slot : running_groups) {
      if (pid_t free = 0; slot.compare_exchange_strong(free, pid_)) {
        slot_ = &slot;
        break;
      }
    }
  }
  ~ChildProcess() {
    if (pid_ == 0) return;
    kill_group();
    reap();
  }
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  void kill_group() const { kill(-pid_, SIGKILL); }

  // Leaves the child unreaped, so that its number cannot pass to another process.
  bool has_ended() const {
    siginfo_t info{};
    return waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
  }

  // Returns waitpid's status.
  int reap() {
    if (slot_ != nullptr) slot_->store(0);
    int status = 0;
    while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
    }
    pid_ = 0;
    return status;
  }

 private:
  void spawn(std::vector<std::string> argv, const std::filesystem::path& folder,
             const std::array<int, 3>& streams) {
    std::vector<char*> words;
    words.reserve(argv.size() + 1);
    for (std::string& word : argv) words.push_back(word.data());
    words.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < 3; ++i) posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    if (!folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(
        &attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    const int failure = posix_spawnp(&pid_, words[0], &actions, &attributes, words.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0) {
      throw Error("cannot run ", quoted_text(argv[0]), folder.empty() ? "" : " in ",
                  folder.string(), ": ", std::strerror(failure));
    }
  }

  pid_t pid_ = 0;
  std::atomic<pid_t>* slot_ = nullptr;
};

bool is_executable_file(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

}  // namespace

void watch_interruptions() {
  static std::once_flag watching;
  std::call_once(watching, install_handlers);
}

std::string ProcessResult::ending() const {
  switch (end) {
    case End::kSignalled:
      return concat("died of signal ", status, " (", strsignal(status), ")");
    case End::kTimedOut:
      return "did not finish in time";
    case End::kTooMuchOutput:
      return "printed too much";
    case End::kExited:
      break;
  }
  return concat("exited with status ", status);
}

ProcessResult run_process(const std::vector<std::string>& argv, const ProcessOptions& options) {
  using Clock = std::chrono::steady_clock;
  using End = ProcessResult::End;
  if (argv.empty()) throw Error("no program to run");
  ChildPipe in(true);
  ChildPipe out(false);
  ChildPipe err(false);
  ChildProcess child(argv, options.folder,
                     {in.theirs(), out.theirs(), (options.merge_errors ? out : err).theirs()});
  for (ChildPipe* pipe : {&in, &out, &err}) pipe->close_theirs();

  ProcessResult result;
  std::string_view unsent = options.input;
  const auto start = Clock::now();
  while (result.end == End::kExited) {
    // The child's end decides, and not the pipes', which a process that it left behind may hold.
    const bool has_ended = child.has_ended();
    in.send(unsent);
    const bool got_out = out.receive(result.out);
    const bool got_err = err.receive(result.err);
    if (result.out.size() + result.err.size() > options.most_output) {
      result.end = End::kTooMuchOutput;
    } else if (has_ended && !got_out && !got_err) {
      break;
    } else if (options.timeout && Clock::now() - start > *options.timeout) {
      result.end = End::kTimedOut;
    } else if (!has_ended) {
      std::array<pollfd, 3> pipes{
          {{in.ours(), POLLOUT, 0}, {out.ours(), POLLIN, 0}, {err.ours(), POLLIN, 0}}};
      const int milliseconds = out.is_open() || err.is_open() ? 20 : 1;
      poll(pipes.data(), pipes.size(), milliseconds);
    }
  }
  if (result.end != End::kExited) return result;
  const int status = child.reap();
  if (WIFSIGNALED(status)) result.end = End::kSignalled;
  result.status = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
  return result;
}

std::optional<std::filesystem::path> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    return is_executable_file(name) ? std::optional(std::filesystem::absolute(name)) : std::nullopt;
  }
  const char* path = std::getenv("PATH");
  for (const std::string_view folder : split(path != nullptr ? path : "/usr/bin:/bin", ':')) {
    const auto file = std::filesystem::path(folder) / name;
    if (is_executable_file(file)) return std::filesystem::absolute(file);
  }
  return std::nullopt;
}

}  // namespace mmalab
