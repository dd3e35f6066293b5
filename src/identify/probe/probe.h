// Identifies an unknown unit. docs/identify.md describes the method.
#pragma once

#include "identify/probe/device.h"
#include "identify/probe/survey.h"

namespace mmalab {

struct ProbeOptions {
  std::uint64_t seed = 1;
  std::uint64_t check = 100'000;  // fresh vectors in a row that a design must get right
  int effort = 1;                 // multiplies the search's limit
  std::function<void(const std::string&)> on_progress;
  // If it says so when a fit has failed, no longer search follows.
  std::function<bool()> doubts_device;
};

struct ProbeResult {
  bool fits = false;
  Unit unit;                  // without a fit, only the nearest miss
  std::uint64_t vectors = 0;  // that were asked, or read
  std::uint64_t batches = 0;
  std::size_t largest_depth = 0;  // the largest K among those vectors

  // With a fit.
  std::uint64_t checked = 0;  // vectors made after the design's last change, all of which agree
  std::uint64_t hunted = 0;   // new vectors that were tried on each value called alike
  std::vector<KnobFinding> findings;
  Observations evidence;  // all that the design was fitted to

  // Without one.
  std::uint64_t compared = 0;
  std::uint64_t wrong = 0;
  std::vector<Observation> counter_examples;  // smallest first
};

// Throws what the device throws.
ProbeResult probe_device(const Device& device, const RowFormats& formats,
                         const ProbeOptions& options);

// A fit gives every d of the captures. Its `alike` values do too.
ProbeResult probe_captures(const Givens& givens, Observations captures,
                           const ProbeOptions& options);

}  // namespace mmalab
