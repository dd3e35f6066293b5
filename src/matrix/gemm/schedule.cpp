#include "matrix/gemm/schedule.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "matrix/kernels/kernels.h"

namespace mmalab {
namespace {

using CustomFormats = std::span<const Format>;

constexpr std::array<Named<COrder>, 3> kCOrderNames{
    {{"auto", COrder::kAuto}, {"first", COrder::kFirst}, {"last", COrder::kLast}}};
constexpr std::array<Named<SplitOrder>, 4> kSplitOrderNames{{
    {"ascending", SplitOrder::kAscending},
    {"descending", SplitOrder::kDescending},
    {"tree", SplitOrder::kTree},
    {"serial", SplitOrder::kSerial},
}};
constexpr std::array<Named<Epilogue>, 2> kEpilogueNames{
    {{"fma", Epilogue::kFma}, {"separate", Epilogue::kSeparate}}};
constexpr std::array<Named<Rounding>, 6> kCastRoundingNames{kRoundingNames[0], kRoundingNames[1],
                                                            kRoundingNames[2], kRoundingNames[3],
                                                            kRoundingNames[4], kRoundingNames[5]};
constexpr std::uint64_t kLargestCount = std::uint64_t{1} << 30;

std::size_t parse_count(std::string_view text) {
  const auto value = parse_unsigned(text);
  if (!value || *value < 1 || *value > kLargestCount) {
    throw Error(quoted_text(text), " is not an integer from 1 to ", kLargestCount);
  }
  return *value;
}

double parse_finite(std::string_view text) {
  const auto value = parse_real(text);
  if (!value || !std::isfinite(*value)) {
    throw Error(quoted_text(text), " is not a finite decimal number");
  }
  return *value;
}

template <auto kMember>
ScheduleSetting count_setting(std::string name, std::string meaning) {
  return {std::move(name), "a positive integer", std::move(meaning),
          [](const Schedule& schedule) { return concat(schedule.*kMember); },
          [](Schedule& schedule, std::string_view text, CustomFormats) {
            schedule.*kMember = parse_count(text);
          }};
}

template <auto kMember>
ScheduleSetting optional_count_setting(std::string name, std::string meaning) {
  return {std::move(name), "a positive integer, or none", std::move(meaning),
          [](const Schedule& schedule) {
            const auto& count = schedule.*kMember;
            return count ? concat(*count) : "none";
          },
          [](Schedule& schedule, std::string_view text, CustomFormats) {
            schedule.*kMember =
                lower_case(text) == "none" ? std::nullopt : std::optional(parse_count(text));
          }};
}

template <auto kMember>
ScheduleSetting format_setting(std::string name, std::string meaning) {
  return {std::move(name), "a format's name, or auto", std::move(meaning),
          [](const Schedule& schedule) {
            const auto& format = schedule.*kMember;
            return format ? format->name : "auto";
          },
          [](Schedule& schedule, std::string_view text, CustomFormats custom) {
            schedule.*kMember = lower_case(text) == "auto"
                                    ? std::nullopt
                                    : std::optional(format_named(text, custom));
          }};
}

template <auto kMember, const auto& kNames>
ScheduleSetting word_setting(std::string name, std::string meaning) {
  return {std::move(name), join(names_in(kNames)), std::move(meaning),
          [](const Schedule& schedule) { return name_in(kNames, schedule.*kMember); },
          [](Schedule& schedule, std::string_view text, CustomFormats) {
            schedule.*kMember = value_in(kNames, text);
          }};
}

template <auto kMember>
ScheduleSetting real_setting(std::string name, std::string meaning) {
  return {std::move(name), "a decimal number", std::move(meaning),
          [](const Schedule& schedule) {
            std::array<char, 32> text{};
            return std::string(text.data(),
                               std::to_chars(text.begin(), text.end(), schedule.*kMember).ptr);
          },
          [](Schedule& schedule, std::string_view text, CustomFormats) {
            schedule.*kMember = parse_finite(text);
          }};
}

ScheduleSetting steps_setting() {
  return {"steps", "none, or such as 'deal(4,8) add(tree)'", "order of K inside each part",
          [](const Schedule& schedule) { return steps_text(schedule.steps); },
          [](Schedule& schedule, std::string_view text, CustomFormats) {
            schedule.steps = parse_steps(text);
          }};
}

ScheduleSetting promotion_setting() {
  return {"promotion", "auto, or a formula of s, chain, sa and sb",
          "how factors enter at promotion",
          [](const Schedule& schedule) {
            return schedule.promotion ? schedule.promotion->text() : "auto";
          },
          [](Schedule& schedule, std::string_view text, CustomFormats) {
            schedule.promotion.reset();
            if (lower_case(text) == "auto") return;
            schedule.promotion = parse_arithmetic(text, {"chain", "s", "sa", "sb"});
          }};
}

ScheduleSetting epilogue_setting() {
  return {"epilogue", "fma, separate, or a formula of s, c, bias, alpha, beta, sa and sb",
          "what becomes of the sum s",
          [](const Schedule& schedule) {
            return schedule.epilogue_formula ? schedule.epilogue_formula->text()
                                             : name_in(kEpilogueNames, schedule.epilogue);
          },
          [](Schedule& schedule, std::string_view text, CustomFormats) {
            const bool is_word = text.find_first_of("(*+") == std::string_view::npos && text != "s";
            schedule.epilogue = is_word ? value_in(kEpilogueNames, text) : Epilogue::kFma;
            schedule.epilogue_formula.reset();
            if (is_word) return;
            schedule.epilogue_formula =
                parse_arithmetic(text, {"s", "c", "bias", "alpha", "beta", "sa", "sb"});
          }};
}

using SettingTexts = std::vector<std::pair<std::string_view, std::string_view>>;

// A comma between brackets belongs to a value.
SettingTexts setting_texts(std::string_view text) {
  SettingTexts settings;
  if (trim(text).empty() || lower_case(trim(text)) == "default") return settings;
  int open = 0;
  for (std::size_t start = 0, end = 0; end <= text.size(); ++end) {
    if (end < text.size()) open += (text[end] == '(' ? 1 : 0) - (text[end] == ')' ? 1 : 0);
    if (end < text.size() && (text[end] != ',' || open > 0)) continue;
    const std::string_view item = text.substr(start, end - start);
    const std::size_t equals = item.find('=');
    if (equals == std::string_view::npos)
      throw Error(quoted_text(trim(item)), " is not NAME=VALUE");
    settings.emplace_back(trim(item.substr(0, equals)), trim(item.substr(equals + 1)));
    start = end + 1;
  }
  return settings;
}

}  // namespace

const std::vector<ScheduleSetting>& schedule_settings() {
  static const std::vector<ScheduleSetting> settings{
      optional_count_setting<&Schedule::promote>(
          "promote", "products after which the unit's sum moves into a separate fp32 sum"),
      promotion_setting(),
      count_setting<&Schedule::factor_block>("factor_block",
                                             "products, rows or columns that share an fp32 factor"),
      count_setting<&Schedule::split_k>("split_k", "parts of K that are summed separately"),
      optional_count_setting<&Schedule::split_align>(
          "split_align", "the kernel's tile depth: a part's length is a multiple of it"),
      format_setting<&Schedule::partial>("partial", "format that each part's sum is stored in"),
      format_setting<&Schedule::reduce>("reduce", "format of the running sum over the parts"),
      word_setting<&Schedule::split_order, kSplitOrderNames>("split_order",
                                                             "order in which the parts are added"),
      steps_setting(),
      word_setting<&Schedule::c_order, kCOrderNames>("c_order",
                                                     "c starts the sum, or joins in the epilogue"),
      real_setting<&Schedule::alpha>("alpha", "factor of the sum"),
      real_setting<&Schedule::beta>("beta", "factor of c"),
      epilogue_setting(),
      format_setting<&Schedule::out>("out", "format of D"),
      word_setting<&Schedule::out_rounding, kCastRoundingNames>("out_rounding",
                                                                "rounding of the final cast"),
      word_setting<&Schedule::out_overflow, kOverflowNames>("out_overflow",
                                                            "overflow rule of the final cast"),
  };
  return settings;
}

void set_schedule(Schedule& schedule, std::string_view name, std::string_view value,
                  std::span<const Format> custom) {
  std::string key = lower_case(name);
  std::replace(key.begin(), key.end(), '-', '_');
  for (const ScheduleSetting& setting : schedule_settings()) {
    if (setting.name == key) return at_place({key}, [&] { setting.set(schedule, value, custom); });
  }
  throw Error("a schedule has no setting ", quoted_text(name), "; its settings are kernel, ",
              join(names_in(schedule_settings())));
}

Schedule parse_schedule(std::string_view text, std::span<const Format> custom, Schedule base) {
  const auto [kernel, others] = kernel_and_settings(text);
  if (!kernel.empty()) {
    base = at_place({"kernel"}, [&name = kernel, &base] {
      return parse_schedule(choose_kernel(name).schedule(), {}, base);
    });
  }
  const SettingTexts given = setting_texts(others);
  for (const auto& [name, value] : given) set_schedule(base, name, value, custom);
  // A setting that a later one overrode would change the schedule if it were applied again.
  for (const auto& [name, value] : given) {
    Schedule again = base;
    set_schedule(again, name, value, custom);
    if (again != base) throw Error(quoted_text(name), " is given twice, with different values");
  }
  return base;
}

std::pair<std::string, std::string> kernel_and_settings(std::string_view text) {
  std::string kernel;
  std::vector<std::string> others;
  for (const auto& [name, value] : setting_texts(text)) {
    if (lower_case(name) != "kernel") {
      others.push_back(concat(name, "=", value));
    } else if (kernel.empty() || kernel == value) {
      kernel = value;
    } else {
      throw Error("'kernel' is given twice, with different values");
    }
  }
  return {kernel, join(others, ",")};
}

std::string schedule_text(const Schedule& schedule) {
  std::vector<std::string> changed;
  for (const ScheduleSetting& setting : schedule_settings()) {
    static const Schedule usual;
    const std::string value = setting.get(schedule);
    if (value != setting.get(usual)) changed.push_back(concat(setting.name, "=", value));
  }
  return changed.empty() ? "default" : join(changed, ",");
}

}  // namespace mmalab
