// A campaign is a list of steps. scripts/capture-campaign runs each in a process of its own, since
// one faulting kernel makes every later call of its process fail.
#pragma once

#include <chrono>
#include <filesystem>
#include <future>

#include "capture/instruction.h"

namespace mmalab::capture {

struct StepOptions {
  std::filesystem::path folder;
  std::uint64_t count = 0;  // of vectors or of tiles
  std::uint64_t seed = 1;
  int threads = 1;
  std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max();
};

struct StepResult {
  bool has_model = false;
  std::uint64_t results = 0;  // dot products that the device computed
  std::uint64_t mismatches = 0;
  std::vector<std::string> remarks;
};

// Hard and random dot products. Writes ID.telling.vec, and ID.mismatches.vec if there are any.
StepResult run_vectors(Backend& device, const Instruction& instruction, const StepOptions& options);
// Random 16 by 16 tiles, all of D compared. Writes ID.tiles.mismatches.vec if there are any.
StepResult run_tiles(Backend& device, const Instruction& instruction, const StepOptions& options);
// Whole products by the vendor's library, as .npy files.
StepResult run_products(Backend& device, const StepOptions& options);

// One line for each step of this device's campaign: its kind, and its instruction's spelling.
std::string plan_text(const DeviceInfo& device);
// A line of verdict, kind, results, mismatches and name, and then the remarks, indented.
std::string summary_text(const StepResult& result, const std::string& kind,
                         const std::string& name);

// Runs work(first, count) over the step's items in pieces, a round of threads at a time, and hands
// the results to `merge` in order, between rounds. After the deadline it starts no further round.
// Returns the number of items done.
template <typename Work, typename Merge>
std::uint64_t in_rounds(const StepOptions& options, std::uint64_t piece, Work work, Merge merge) {
  std::uint64_t done = 0;
  do {
    std::vector<std::future<decltype(work(done, piece))>> round;
    for (int i = 0; i < options.threads && done < options.count; ++i) {
      const std::uint64_t count = std::min(piece, options.count - done);
      round.push_back(std::async(std::launch::async, work, done, count));
      done += count;
    }
    for (auto& result : round) result.wait();
    for (auto& result : round) merge(result.get());
  } while (done < options.count && std::chrono::steady_clock::now() < options.deadline);
  return done;
}

}  // namespace mmalab::capture
