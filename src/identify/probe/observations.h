// What an unknown unit has answered.
#pragma once

#include "vectors/files/vector_source.h"

namespace mmalab {

struct Observation {
  Dot dot;
  Expected d;
  std::string source;  // the test that made it, or FILE:LINE
};

// By column, so that an engine can take the vectors as they are.
class Observations {
 public:
  std::size_t size() const { return dots_.size(); }
  bool empty() const { return dots_.empty(); }
  std::span<const Dot> dots() const { return dots_; }
  // The largest K; 0 if there is no vector.
  std::size_t largest_depth() const;
  const Expected& d(std::size_t i) const { return d_[i]; }
  Observation operator[](std::size_t i) const { return {dots_[i], d_[i], sources_[i]}; }

  void add(Observation observation);
  void add(const Observations& more);
  // Place i takes what was at order[i]. `order` holds each index once.
  void reorder(std::span<const std::size_t> order);

  // The places from `first` to just before `end` where `engine` gives another d.
  std::vector<std::size_t> mismatches(Engine& engine, const Format& acc, std::size_t first,
                                      std::size_t end) const;
  std::vector<std::size_t> mismatches(const Unit& unit) const;
  std::optional<std::size_t> first_mismatch(const Unit& unit) const;
  // Puts the vectors that are easiest to read first. `unit` gives the formats.
  void sort_by_size(const Unit& unit);

 private:
  std::vector<Dot> dots_;
  std::vector<Expected> d_;
  std::vector<std::string> sources_;
};

}  // namespace mmalab
