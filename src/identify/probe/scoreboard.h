// Scores designs by how many observations they get wrong.
#pragma once

#include "identify/probe/observations.h"
#include "identify/probe/space.h"

namespace mmalab {

struct Scored {
  Unit unit;
  std::size_t wrong = 0;
};

class Scoreboard {
 public:
  // `work` grows by about the number of products computed. It stands in for time, so that a search
  // does the same on every machine.
  Scoreboard(Observations observations, std::uint64_t seed, std::uint64_t& work);

  // Makes this the current design. It must be buildable.
  void stand_at(const Unit& unit);
  // From now on, no move changes this knob.
  void hold(const Knob& knob) { held_ = &knob; }
  bool allows(const Unit& unit) const {
    return held_ == nullptr || held_->get(unit) == held_->get(current_.unit);
  }
  const Scored& current() const { return current_; }
  const Observations& observations() const { return observations_; }

  // Moves to the best design of `move`, if that beats the current one. The designs race: all run
  // on a few observations, and only the leaders go on to more.
  bool try_move(const Move& move);

 private:
  std::vector<std::size_t> mismatches(Engine& engine, const Unit& unit, std::size_t first,
                                      std::size_t end, std::uint64_t& work) const;
  void adopt(const Unit& unit, std::vector<std::size_t> wrong);

  Observations observations_;  // shuffled, with those that the current design gets wrong first
  RandomStream random_;
  std::uint64_t& work_;
  Scored current_;
  const Knob* held_ = nullptr;
};

}  // namespace mmalab
