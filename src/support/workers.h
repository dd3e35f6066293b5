// Shares numbered tasks among threads, with progress and cancellation.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

namespace mmalab {

// `wanted`, or for 0 the cores that this process may use. Throws Error for a senseless count.
int thread_count(int wanted);

// One thread's view of the work.
class TaskQueue {
 public:
  virtual ~TaskQueue() = default;
  // Nothing when all tasks are taken.
  virtual std::optional<std::size_t> next() = 0;
  // Call it often. It throws if the work has been cancelled, or has failed on another thread.
  virtual void report(std::uint64_t work_done) = 0;
};

// Runs `worker` on up to `threads` threads, of which the caller's is one. The first exception from
// a worker or from `progress` stops them all and is thrown again.
void run_workers(std::size_t tasks, double total_work, int threads,
                 const std::function<void(double)>& progress,
                 const std::function<void(TaskQueue&)>& worker);

}  // namespace mmalab
