#include "matrix/gemm/schedule.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace mmalab {
namespace {

using CustomFormats = std::span<const Format>;

constexpr std::array<Named<COrder>, 3> kCOrderNames{
    {{"auto", COrder::kAuto}, {"first", COrder::kFirst}, {"last", COrder::kLast}}};
constexpr std::array<Named<SplitOrder>, 3> kSplitOrderNames{{
    {"ascending", SplitOrder::kAscending},
    {"descending", SplitOrder::kDescending},
    {"tree", SplitOrder::kTree},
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

}  // namespace

const std::vector<ScheduleSetting>& schedule_settings() {
  static const std::vector<ScheduleSetting> settings{
      optional_count_setting<&Schedule::promote>(
          "promote", "products after which the unit's sum moves into a separate fp32 sum"),
      count_setting<&Schedule::factor_block>("factor_block",
                                             "products, rows or columns that share an fp32 factor"),
      count_setting<&Schedule::split_k>("split_k", "parts of K that are summed separately"),
      optional_count_setting<&Schedule::split_align>(
          "split_align", "the kernel's tile depth: a part's length is a multiple of it"),
      format_setting<&Schedule::partial>("partial", "format that each part's sum is stored in"),
      format_setting<&Schedule::reduce>("reduce", "format of the running sum over the parts"),
      word_setting<&Schedule::split_order, kSplitOrderNames>("split_order",
                                                             "order in which the parts are added"),
      word_setting<&Schedule::c_order, kCOrderNames>("c_order",
                                                     "c starts the sum, or joins in the epilogue"),
      real_setting<&Schedule::alpha>("alpha", "factor of the sum"),
      real_setting<&Schedule::beta>("beta", "factor of c"),
      word_setting<&Schedule::epilogue, kEpilogueNames>(
          "epilogue", "alpha * sum is fused with the addition, or rounded first"),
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
  throw Error("a schedule has no setting ", quoted_text(name), "; its settings are ",
              join(names_in(schedule_settings())));
}

Schedule parse_schedule(std::string_view text, std::span<const Format> custom, Schedule base) {
  if (trim(text).empty() || lower_case(trim(text)) == "default") return base;
  std::vector<std::pair<std::string_view, std::string_view>> given;
  for (const std::string_view item : split(text, ',')) {
    const auto parts = split(item, '=');
    if (parts.size() != 2) throw Error(quoted_text(trim(item)), " is not NAME=VALUE");
    given.emplace_back(trim(parts[0]), trim(parts[1]));
    set_schedule(base, given.back().first, given.back().second, custom);
  }
  // A setting that a later one overrode would change the schedule if it were applied again.
  for (const auto& [name, value] : given) {
    Schedule again = base;
    set_schedule(again, name, value, custom);
    if (again != base) throw Error(quoted_text(name), " is given twice, with different values");
  }
  return base;
}

std::string schedule_text(const Schedule& schedule) {
  std::vector<std::string> changed;
  for (const ScheduleSetting& setting : schedule_settings()) {
    const std::string value = setting.get(schedule);
    if (value != setting.get({})) changed.push_back(concat(setting.name, "=", value));
  }
  return changed.empty() ? "default" : join(changed, ",");
}

}  // namespace mmalab
