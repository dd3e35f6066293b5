#include "vectors/files/set_header.h"

#include <set>

namespace mmalab {
namespace {

constexpr std::array<Named<std::string SetHeader::*>, 7> kNameKeys{{
    {"arch", &SetHeader::arch},
    {"instr", &SetHeader::instr},
    {"a", &SetHeader::a},
    {"b", &SetHeader::b},
    {"acc", &SetHeader::acc},
    {"c", &SetHeader::c},
    {"scale", &SetHeader::scale},
}};
constexpr std::array<Named<bool>, 4> kSaturateNames{
    {{"yes", true}, {"no", false}, {"true", true}, {"false", false}}};
constexpr std::array<Named<std::string_view>, 3> kOrigins{
    {{"capture", "capture"}, {"reported", "reported"}, {"model", "model"}}};

// Removes a value from the front of `text`: a bare word, or text in double quotes.
std::string take_value(std::string_view& text) {
  if (text.empty() || text.front() == ' ' || text.front() == '\t') return "";
  if (text.front() != '"') return std::string(take_word(text));
  std::string value;
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (text[i] == '"') {
      text.remove_prefix(i + 1);
      return value;
    }
    const bool is_escape = text[i] == '\\' && i + 1 < text.size();
    if (is_escape) ++i;
    value += is_escape && text[i] == 'n' ? '\n' : is_escape && text[i] == 'r' ? '\r' : text[i];
  }
  throw Error("a quote is not closed");
}

std::string value_text(std::string_view value) {
  if (!value.empty() && value.find_first_of(" \t\r\n\"") == std::string_view::npos) {
    return std::string(value);
  }
  std::string text = "\"";
  for (const char c : value) {
    if (c == '"' || c == '\\' || c == '\n' || c == '\r') text += '\\';
    text += c == '\n' ? 'n' : c == '\r' ? 'r' : c;
  }
  return text + "\"";
}

void read_key(SetHeader& header, const std::string& key, const std::string& value) {
  if (key.starts_with("note.")) {
    header.notes.emplace_back(key.substr(5), value);
    return;
  }
  if (value.empty()) throw Error(quoted_text(key), " has no value");
  for (const auto& entry : kNameKeys) {
    if (entry.name != key) continue;
    // Only a design file's path has a letter case.
    header.*entry.value = key == "arch" ? value : lower_case(value);
    return;
  }
  if (key.starts_with("set.")) {
    header.settings.push_back({setting_name(key.substr(4)), value, header.place});
  } else if (key == "k" || key == "seed") {
    Unit unit;
    at_place({key}, [&] { knob_named(key).set(unit, value, {}); });
    if (key == "k") header.k = unit.k;
    if (key == "seed") header.seed = unit.seed;
  } else if (key == "saturate") {
    header.saturate = at_place({key}, [&] { return value_in(kSaturateNames, value); });
  } else if (key == "origin") {
    header.origin = at_place({key}, [&] { return value_in(kOrigins, value); });
  } else if (key != "version") {
    throw Error("unknown key ", quoted_text(key), "; the keys are ", join(names_in(kNameKeys)),
                ", k, saturate, seed, origin, version, set.KNOB and note.NAME");
  } else if (value == "2") {
    header.version = 2;
  } else if (value != "1") {
    throw Error("version ", quoted_text(value), " is not known; this release reads 1 and 2");
  }
}

}  // namespace

SetHeader parse_header(std::string_view text, const Place& place) {
  SetHeader header{place};
  at_place(place, [&] {
    std::set<std::string> seen;
    for (text = trim(text); !text.empty() && text.front() != '#'; text = trim(text)) {
      const std::size_t equals = text.find_first_of("= \t");
      if (equals == std::string_view::npos || text[equals] != '=') {
        throw Error(quoted_text(take_word(text)), " is not of the form KEY=VALUE; a value with ",
                    "spaces goes in double quotes");
      }
      const std::string key = lower_case(text.substr(0, equals));
      text.remove_prefix(equals + 1);
      if (!seen.insert(key).second) throw Error(quoted_text(key), " is given twice");
      read_key(header, key, take_value(text));
    }
    for (const char* key : {"a", "b", "acc"}) {
      if (!seen.contains(key)) throw Error("the header has no ", key, "=FORMAT");
    }
  });
  if (header.scale == "none") header.scale.clear();
  return header;
}

std::string header_line(const SetHeader& header) {
  std::string line = "@";
  const auto put = [&](std::string_view key, std::string_view value) {
    line += concat(" ", key, "=", value_text(value));
  };
  if (header.version != 1) put("version", concat(header.version));
  for (const auto& entry : kNameKeys) {
    if (!(header.*entry.value).empty()) put(entry.name, header.*entry.value);
  }
  if (header.k) put("k", concat(*header.k));
  if (header.saturate) put("saturate", "yes");
  if (header.seed) put("seed", concat(*header.seed));
  for (const Setting& setting : header.settings) put("set." + setting.knob, setting.value);
  if (!header.origin.empty()) put("origin", header.origin);
  for (const auto& [name, value] : header.notes) put("note." + name, value);
  return line + "\n";
}

RowFormats row_formats(const Unit& unit) {
  return {unit.a, unit.b, unit.c_format(), unit.acc, unit.scale};
}

RowFormats row_formats(const SetHeader& header, std::span<const Format> custom) {
  RowFormats formats;
  formats.a = format_named(header.a, custom);
  formats.b = format_named(header.b, custom);
  formats.d = format_named(header.acc, custom);
  formats.c = header.c.empty() ? formats.d : format_named(header.c, custom);
  if (!header.scale.empty()) formats.scale = parse_scale(header.scale, custom);
  return formats;
}

SetHeader header_for(const RowFormats& formats) {
  SetHeader header;
  header.a = formats.a.name;
  header.b = formats.b.name;
  header.acc = formats.d.name;
  if (formats.c != formats.d) header.c = formats.c.name;
  if (formats.scale) header.scale = scale_text(*formats.scale);
  return header;
}

}  // namespace mmalab
