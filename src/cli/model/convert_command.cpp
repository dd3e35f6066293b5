#include "cli/commands.h"
#include "cli/json_output.h"
#include "cli/model/format_report.h"
#include "model/blocks/value.h"
#include "model/designs/catalog.h"
#include "support/layout.h"
#include "support/line_reader.h"
#include "support/random.h"
#include "vectors/values/read_value.h"
#include "vectors/values/real.h"

namespace mmalab {
namespace {

// The columns are aligned, so every row is held until the end.
constexpr std::size_t kMostValues = 1 << 18;

struct ConvertArguments {
  std::vector<std::string> values;
  std::string to;
  std::string from;
  std::string rounding = "rne";
  std::string overflow;
  std::string arch;
  std::uint64_t seed = 0;
  int random_bits = 16;
  bool hex = false;
  bool table = false;
  bool list = false;
  bool json = false;
};

class Converter {
 public:
  Converter(const ConvertArguments& arguments, const Format& to, std::span<const Format> custom)
      : arguments_(arguments),
        to_(to),
        from_(arguments.from.empty() ? to : format_named(arguments.from, custom)) {
    for (const auto& [name, mode] : kRoundingNames) {
      if (arguments.rounding == name || arguments.rounding == "all") modes_.push_back(mode);
    }
    if (arguments.overflow.empty()) return;
    if (to.is_integer())
      throw Error("--overflow is for floating-point formats; ", to.name, " always clamps");
    overflow_ = value_in(kOverflowNames, arguments.overflow);
  }

  void add_list(std::string_view text) {
    for (const std::string& word : list_words(text)) add(word);
  }

  void print() const {
    if (rows_.empty()) throw Error("there are no values to convert");
    if (!arguments_.json) {
      print_out(columns_text({"input", "is", "mode", to_.name, "value", "hex float", "class"},
                             rows_, "l"));
      return;
    }
    print_out(json_text({{"format", to_.name}, {"values", results_}}));
  }

 private:
  void add(const std::string& word) {
    if (rows_.size() >= kMostValues)
      throw Error("convert gives at most ", kMostValues, " results in one run");
    const bool is_code = arguments_.hex || is_bit_pattern(word);
    const bool is_stored = is_code || !arguments_.from.empty();
    if (!is_code && could_be_bare_hex(word, from_) && !arguments_.from.empty() &&
        !std::exchange(warned_, true)) {
      print_note(concat(word, " is read as decimal; --hex would read it as a bit pattern"));
    }
    Code source = 0;
    if (is_stored) source = is_code ? read_bit_pattern(word, from_) : read_value(word, from_).code;
    const Real value = is_stored ? Real(from_, source) : read_number(word);
    const int bits = arguments_.random_bits;
    const RandomBits random{bits, random_at(arguments_.seed, count_++) >> (64 - bits)};
    for (const Rounding mode : modes_) {
      // Without --from a bit pattern is only decoded, which keeps a NaN's payload.
      const ReadValue result = is_code && arguments_.from.empty()
                                   ? ReadValue{.code = source}
                                   : round_into(value, to_, {mode, overflow_, random});
      record(word, arguments_.from.empty() ? "" : decimal_text(from_, source),
             {mode, overflow_, random}, result);
    }
  }

  void record(const std::string& word, const std::string& source, const Conversion& conversion,
              const ReadValue& result) {
    const Real value(to_, result.code);
    const std::string mode = name_in(kRoundingNames, conversion.mode);
    const std::string status = result.out_of_range ? "out of range"
                               : result.rounded    ? "rounded"
                                                   : "exact";
    const bool is_random = is_stochastic(conversion.mode);
    const TextRow& row = rows_.emplace_back(TextRow{
        word, source, modes_.size() > 1 ? mode : "", to_hex(result.code, to_.bits()),
        decimal_text(to_, result.code), to_.is_integer() ? "" : value.hex_float(),
        class_of(to_, result.code), status,
        is_random ? concat("random ", conversion.random.value, "/2^", conversion.random.bits)
                  : ""});
    if (!arguments_.json) return;
    results_.push_back({{"input", word},
                        {"rounding", mode},
                        {"code", row[3]},
                        {"value", row[4]},
                        {"class", row[6]},
                        {"status", status},
                        {"random", is_random ? Json(conversion.random.value) : Json()}});
  }

  const ConvertArguments& arguments_;
  Format to_;
  Format from_;
  std::vector<Rounding> modes_;
  std::optional<Overflow> overflow_;
  std::uint64_t count_ = 0;
  bool warned_ = false;
  std::vector<TextRow> rows_;
  Json results_ = Json::array();
};

int run_convert(const ConvertArguments& arguments) {
  const std::vector<Format> custom =
      arguments.arch.empty() ? std::vector<Format>{} : load_design(arguments.arch).formats;
  if (arguments.list) {
    print_out(format_list_text(custom));
    return kExitSame;
  }
  if (arguments.to.empty()) throw Error("give --to FORMAT, or --list to see the formats");
  const Format to = format_named(arguments.to, custom);
  if (arguments.values.empty()) {
    print_out(arguments.table ? format_table_text(to) : format_properties_text(to));
    return kExitSame;
  }
  Converter converter(arguments, to, custom);
  for (const std::string& text : arguments.values) {
    if (text != "-") {
      converter.add_list(text);
      continue;
    }
    LineReader lines("-");
    while (const auto line = lines.next()) {
      if (!trim(*line).empty()) at_place(lines.place(), [&] { converter.add_list(*line); });
    }
  }
  converter.print();
  return kExitSame;
}

}  // namespace

Action define_convert(Command& command) {
  auto arguments = std::make_shared<ConvertArguments>();
  const Option values =
      command.option("VALUE", arguments->values,
                     "Numbers or 0x bit patterns; - is standard input; put -- before -inf");
  const Option to =
      command
          .option("--to,--format", arguments->to, "The format; without values, show its properties")
          .value_name("FMT");
  command.option("--from", arguments->from, "The format that the values are in")
      .value_name("FMT")
      .needs(values);
  std::vector<std::string> modes = names_in(kRoundingNames);
  modes.emplace_back("all");
  command.option("--rounding", arguments->rounding, "The rounding mode")
      .choices(modes)
      .needs(values);
  command
      .option("--overflow", arguments->overflow, "The overflow rule; the format's own if not given")
      .choices(names_in(kOverflowNames))
      .needs(values);
  command.option("--seed", arguments->seed, "Seed of the stochastic modes").needs(values);
  command.option("--random-bits", arguments->random_bits, "Random bits of the stochastic modes")
      .between(1, 32)
      .needs(values);
  command.flag("--hex", arguments->hex, "Read every value as a bit pattern, with or without 0x")
      .needs(values);
  command.flag("--json", arguments->json, "Print the results as one JSON object").needs(values);
  command.flag("--table", arguments->table, "Print every code of the format").excludes(values);
  command.flag("--list", arguments->list, "List the formats").excludes(values).excludes(to);
  command.option("--arch", arguments->arch, "A design file with formats of your own")
      .value_name("FILE");
  command.example("mmalab convert 0.1 -3.3 1000 --to e4m3", "Round three numbers");
  command.example("mmalab convert 0x3f801000 --from fp32 --to tf32 --rounding all",
                  "One fp32 word in every mode");
  command.example("mmalab convert --to binary4p2sf --table", "Every value of a format");
  return [arguments] { return run_convert(*arguments); };
}

}  // namespace mmalab
