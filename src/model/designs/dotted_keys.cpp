#include "model/designs/dotted_keys.h"

#include <algorithm>

#include "support/error.h"

namespace mmalab {
namespace {

// More than a PTX instruction's name has, since quoted text is taken for keys too.
constexpr int kMostKeyParts = 32;

// Removes a bare or quoted part of a dotted key, and the dot after it, if `text` starts so.
bool take_key_part(std::string_view& text) {
  text = trim(text);
  std::size_t end = std::min(text.find_first_of(" \t.,=#[]{}\"'"), text.size());
  if (text.starts_with('"') || text.starts_with('\'')) {
    for (end = 1; end < text.size() && text[end] != text[0]; ++end) {
      if (text[0] == '"' && text[end] == '\\') ++end;
    }
    end = std::min(end + 1, text.size());
  }
  text = trim(text.substr(end));
  if (end == 0 || !text.starts_with('.')) return false;
  text.remove_prefix(1);
  return true;
}

}  // namespace

void require_short_keys(std::string_view text, const std::string& file) {
  Place place{file};
  for (const std::string_view line : split(text, '\n')) {
    ++place.line;
    for (std::size_t dot = line.find('.'); dot < line.size(); dot = line.find('.', dot + 1)) {
      int parts = 2;
      for (std::string_view rest = line.substr(dot + 1); take_key_part(rest);) {
        if (++parts <= kMostKeyParts) continue;
        throw Error(place.text(), ": a dotted key has at most ", kMostKeyParts, " parts");
      }
    }
  }
}

}  // namespace mmalab
