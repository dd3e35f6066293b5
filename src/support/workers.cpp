#include "support/workers.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "support/error.h"
#include "support/float_environment.h"

namespace mmalab {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds kProgressInterval{100};
constexpr int kMostThreads = 1024;

struct Stopped {};

class Crew {
 public:
  Crew(std::size_t tasks, double total_work, int threads,
       const std::function<void(double)>& progress)
      : tasks_(tasks), total_work_(total_work), progress_(progress), done_(threads) {}

  void run(const std::function<void(TaskQueue&)>& worker) {
    std::vector<std::jthread> helpers;
    helpers.reserve(done_.size());
    try {
      for (std::size_t index = 1; index < done_.size(); ++index) {
        helpers.emplace_back([this, index, &worker] { help(index, worker); });
      }
    } catch (const std::system_error&) {
      // The threads that did start take over the tasks, and the bits are the same.
    }
    guarded([&] {
      show_progress();
      Member member(*this, 0);
      worker(member);
      while (!wait_for_helpers(helpers.size())) show_progress();
    });
    helpers.clear();
    if (failure_) std::rethrow_exception(failure_);
    if (progress_) progress_(1);
  }

 private:
  // On a cache line of its own, since its thread writes it every few microseconds.
  struct alignas(64) Counter {
    std::atomic<std::uint64_t> work{0};
  };

  class Member : public TaskQueue {
   public:
    Member(Crew& crew, std::size_t index) : crew_(crew), index_(index) {}

    std::optional<std::size_t> next() override {
      report(0);
      const std::size_t task = crew_.next_task_++;
      return task < crew_.tasks_ ? std::optional(task) : std::nullopt;
    }

    void report(std::uint64_t work_done) override {
      if (crew_.is_stopped_.load(std::memory_order_relaxed)) throw Stopped();
      work_ += work_done;
      crew_.done_[index_].work.store(work_, std::memory_order_relaxed);
      if (index_ == 0 && crew_.progress_ && Clock::now() >= crew_.next_show_) crew_.show_progress();
    }

   private:
    Crew& crew_;
    std::size_t index_;
    std::uint64_t work_ = 0;
  };

  void help(std::size_t index, const std::function<void(TaskQueue&)>& worker) {
    guarded([&] {
      Member member(*this, index);
      worker(member);
    });
    const std::lock_guard lock(mutex_);
    ++finished_helpers_;
    helper_finished_.notify_one();
  }

  template <typename Action>
  void guarded(const Action& action) {
    try {
      action();
    } catch (...) {
      // Stopped is thrown only after another exception has been kept.
      const std::lock_guard lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
      is_stopped_ = true;
    }
  }

  bool wait_for_helpers(std::size_t count) {
    std::unique_lock lock(mutex_);
    return helper_finished_.wait_for(lock, kProgressInterval,
                                     [&] { return finished_helpers_ == count; });
  }

  void show_progress() {
    if (!progress_) return;
    // So that the work cannot see what the callback does to it.
    const DefaultFloatEnvironment environment;
    double work = 0;
    for (const Counter& counter : done_) work += static_cast<double>(counter.work.load());
    progress_(total_work_ > 0 ? std::min(work / total_work_, 1.0) : 0);
    next_show_ = Clock::now() + kProgressInterval;
  }

  std::size_t tasks_;
  double total_work_;
  const std::function<void(double)>& progress_;
  Clock::time_point next_show_;
  std::vector<Counter> done_;
  std::atomic<std::size_t> next_task_{0};
  std::atomic<bool> is_stopped_{false};

  std::mutex mutex_;
  std::condition_variable helper_finished_;
  std::size_t finished_helpers_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

int thread_count(int wanted) {
  if (wanted < 0 || wanted > kMostThreads) {
    throw Error("threads must be from 1 to ", kMostThreads, ", or 0 for one on each core");
  }
  if (wanted > 0) return wanted;
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return std::max(static_cast<int>(std::thread::hardware_concurrency()), 1);
}

void run_workers(std::size_t tasks, double total_work, int threads,
                 const std::function<void(double)>& progress,
                 const std::function<void(TaskQueue&)>& worker) {
  const auto useful = static_cast<int>(std::clamp<std::size_t>(tasks, 1, threads));
  Crew(tasks, total_work, useful, progress).run(worker);
}

}  // namespace mmalab
