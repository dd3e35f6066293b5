// Knobs by name and as text: what a design file, a vector file's header and --set all speak.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/netlist/unit.h"

namespace mmalab {

// The other datapaths that a knob can describe: none for a format, a seed or a layout of lanes, and
// none that is stochastic.
struct KnobValues {
  std::vector<std::string> words;              // the likeliest first
  std::optional<std::pair<int, int>> numbers;  // the least and the largest
  bool doubles = false;  // a number's neighbours are its half and its double, and not one off
};

struct Knob {
  std::string name;
  std::string meaning;
  std::string allowed;
  std::vector<Wiring> wirings;  // those that it applies to
  std::function<std::string(const Unit&)> get;
  // `custom` holds the formats of a user's design file. Throws Error for a value not allowed.
  std::function<void(Unit&, std::string_view value, std::span<const Format> custom)> set;
  bool is_alias = false;  // another spelling of a knob that is listed too
  KnobValues values;
  std::string topic;  // its name in `coverage`, if that counts its changes

  bool applies_to(Wiring wiring) const;
};

// In the order of the datapath, with `wiring` first.
const std::vector<Knob>& all_knobs();
// Throws Error for an unknown name.
const Knob& knob_named(std::string_view name);

// A knob's name or a graph's BLOCK.PARAMETER, in lower case. Throws Error if it can be neither.
std::string setting_name(std::string_view name);

struct Setting {
  std::string knob;  // or BLOCK.PARAMETER
  std::string value;
  Place place;  // where the user wrote it, for messages

  // As parse_setting() reads it.
  std::string text() const { return concat(knob, "=", value); }
};

// Reads KEY=VALUE.
Setting parse_setting(std::string_view text, const Place& place = {});

// The unit with these knobs changed, `wiring` first. It refuses an unknown knob, one that does not
// apply, one given twice and a value not allowed. Whether the result makes sense is for expand().
Unit with_settings(Unit unit, std::span<const Setting> settings,
                   std::span<const Format> custom = {});

// The default unit of `wiring`, but with the knobs that `unit` has changed and both wirings have.
Unit with_shared_knobs(const Unit& unit, Wiring wiring);

// The settings that turn `from` into `to`.
std::vector<Setting> settings_between(const Unit& from, const Unit& to);

// Throws Error for a setting that the unit's other knobs leave without any effect.
void require_effect(const Unit& unit, std::span<const Setting> settings);

// FORMAT/LANES, and /a or /b after it for a scale on one operand.
BlockScale parse_scale(std::string_view text, std::span<const Format> custom = {});
std::string scale_text(const BlockScale& scale);

}  // namespace mmalab
