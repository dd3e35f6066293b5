#include "cli/matrix/emulation_options.h"

#include "matrix/emulation/residues.h"
#include "support/layout.h"

namespace mmalab {

void EmulationOptions::add_to(Command& command, std::optional<Option> excluded) {
  const Option by_words =
      command.option("--words", words, "Split A and B into P words of the unit's formats")
          .value_name("P")
          .between(1, kMostWords);
  command.option("--word-sum", word_sum, "How their products are added [largest-first]")
      .choices(names_in(kWordSumNames))
      .needs(by_words);
  command.option("--word-format", word_format, "The words' format, if narrower than the unit's")
      .value_name("FMT")
      .needs(by_words);
  const Option by_residues =
      command.option("--ozaki", moduli, "Ozaki Scheme II: one int8 product for each modulus")
          .value_name("MODULI")
          .between(2, kModuli.size())
          .excludes(by_words);
  command.option("--scaling", scaling, "How it turns A and B into integers [scale-invariant]")
      .choices(names_in(kOzakiScalingNames))
      .needs(by_residues);
  if (excluded) excluded->excludes(by_words).excludes(by_residues);
}

std::optional<EmulationMethod> EmulationOptions::method(const Design& design) const {
  if (moduli != 0) {
    Ozaki ozaki{.moduli = moduli};
    if (!scaling.empty()) ozaki.scaling = value_in(kOzakiScalingNames, scaling);
    return ozaki;
  }
  if (words == 0) return std::nullopt;
  Multiword multiword{.words = words};
  if (!word_sum.empty()) multiword.sum = value_in(kWordSumNames, word_sum);
  if (!word_format.empty()) {
    multiword.format =
        at_place({"--word-format"}, [&] { return format_named(word_format, design.formats); });
  }
  return multiword;
}

std::string EmulationOptions::arguments() const {
  std::string text;
  const auto add = [&](const char* name, const std::string& value) {
    if (!value.empty() && value != "0") text += concat(" ", name, " ", shell_word(value));
  };
  add("--words", concat(words));
  add("--word-sum", word_sum);
  add("--word-format", word_format);
  add("--ozaki", concat(moduli));
  add("--scaling", scaling);
  return text;
}

std::string method_text(const EmulationMethod& method) {
  if (const auto* ozaki = std::get_if<Ozaki>(&method)) {
    return concat(ozaki->moduli, " moduli with the ", name_in(kOzakiScalingNames, ozaki->scaling),
                  " scaling");
  }
  const int words = std::get<Multiword>(method).words;
  return count_text(words, "word");
}

}  // namespace mmalab
