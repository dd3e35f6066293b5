#include "cli/vectors/typed_operands.h"

#include <algorithm>

#include "support/counts.h"
#include "vectors/values/read_value.h"
#include "vectors/values/real.h"

namespace mmalab {
namespace {

class OperandReader {
 public:
  OperandReader(bool hex, std::vector<std::string>& notes) : hex_(hex), notes_(notes) {}

  std::vector<Code> read(const std::string& option, const std::string& text, const Format& format) {
    return at_place({"--" + option}, [&] {
      const std::vector<std::string> words = list_words(text);
      std::vector<Code> codes;
      for (const std::string& word : words) {
        const std::string name = words.size() > 1 ? concat(option, "[", codes.size(), "]") : option;
        codes.push_back(hex_ ? read_bit_pattern(word, format) : read_one(name, word, format));
      }
      const auto is_ambiguous = [&](const auto& word) { return could_be_bare_hex(word, format); };
      if (!hex_ && std::ranges::all_of(words, is_ambiguous)) {
        note(concat("--", option, " is read as decimal; --hex would read it as bit patterns"));
      }
      return codes;
    });
  }

  void note(const std::string& text) {
    if (std::ranges::count(notes_, text) == 0) notes_.push_back(text);
  }

 private:
  Code read_one(const std::string& name, const std::string& word, const Format& format) {
    const ReadValue value = read_value(word, format);
    if (value.rounded) {
      note(concat(name, " = ", word,
                  value.out_of_range ? " is outside the range of " : " is not a value of ",
                  format.name, value.out_of_range ? "; it becomes " : "; it is rounded to ",
                  Real(format, value.code).text(20), " (", to_hex(value.code, format.bits()), ")"));
    }
    return value.code;
  }

  bool hex_;
  std::vector<std::string>& notes_;
};

}  // namespace

std::vector<Option> TypedOperands::add_to(Command& command) {
  return {
      command.option("--a", a, "Numbers (-1.5, 0x1.8p-3, 2^-24, inf) or bit patterns (0x3c00)")
          .value_name("LIST"),
      command.option("--b", b, "As many as --a, between commas or blanks").value_name("LIST"),
      command.option("--c", c, "The addend; 0 if not given").value_name("X"),
      command.option("--scale-a", scale_a, "Block scales of a; 1 if not given").value_name("LIST"),
      command.option("--scale-b", scale_b, "Block scales of b; 1 if not given").value_name("LIST"),
      command.flag("--hex", hex, "Read every value as a bit pattern, with or without 0x"),
      command.option("--position", position, "The row's index, which keys stochastic rounding"),
  };
}

Dot TypedOperands::read(const Unit& unit, std::vector<std::string>& notes) const {
  if (a.empty() || b.empty()) throw Error("give --a and --b, or FILE:LINE");
  OperandReader reader(hex, notes);
  Dot dot{.a = reader.read("a", a, unit.a), .b = reader.read("b", b, unit.b), .position = position};
  if (!c.empty()) {
    const std::vector<Code> codes = reader.read("c", c, unit.c_format());
    if (codes.size() != 1) throw Error("--c takes one value, not ", codes.size());
    dot.c = codes.front();
  }
  if (unit.scale) {
    const Format& format = unit.scale->format;
    const std::size_t count = parts_in(dot.a.size(), unit.scale->lanes);
    const auto scales = [&](const std::string& option, const std::string& text) {
      if (!text.empty()) return reader.read(option, text, format);
      const ReadValue one = read_value("1", format);
      if (one.rounded) throw Error("give --", option, ", since 1 is not a value of ", format.name);
      return std::vector<Code>(count, one.code);
    };
    if (unit.scale->scales_a() || !scale_a.empty()) dot.scale_a = scales("scale-a", scale_a);
    if (unit.scale->scales_b() || !scale_b.empty()) dot.scale_b = scales("scale-b", scale_b);
  } else if (!scale_a.empty() || !scale_b.empty()) {
    throw Error("the unit has no block scales; choose one that has, as with --scale ue8m0/32");
  }
  require_shape(dot, unit.scale);
  return dot;
}

}  // namespace mmalab
