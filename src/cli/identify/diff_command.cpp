#include <numeric>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/dot_text.h"
#include "cli/unit_options.h"
#include "identify/diff/fingerprint.h"
#include "model/designs/catalog.h"
#include "model/engine/ref.h"
#include "support/output_file.h"
#include "vectors/explain/explain.h"

namespace mmalab {
namespace {

constexpr std::size_t kMostDesigns = 64;

struct DiffOptions {
  std::vector<std::string> designs;
  std::vector<std::string> more_designs;
  UnitOptions unit;
  DifferenceSearch search{.count = 200'000, .goes_deep = true};
  std::string output;
};

// One of the designs, as the user wrote it: ARCH[:INSTR][:KNOB=VALUE]...
struct Contestant {
  std::string label;
  std::vector<NamedUnit> units;  // those that the options allow, one for each set of formats
};

// The designs' units for one set of formats. `has_unit` says which places are in use.
struct Arena {
  RowFormats formats;
  std::vector<NamedUnit> named;
  std::vector<bool> has_unit;
  std::vector<Dot> dots;
};

Contestant read_contestant(const std::string& text, const UnitOptions& shared) {
  const UnitOptions options = shared.for_design(text);
  const Design design = options.design();
  const UnitQuery query = options.request().query;
  Contestant contestant{text, {select_unit(design, query)}};
  const auto or_own = [](const std::string& asked, const std::string& own) {
    return asked.empty() ? own : asked;
  };
  for (const NamedUnit& other : units_of(design)) {
    const Unit& own = other.unit;
    try {
      const NamedUnit named =
          select_unit(design, {query.instr, or_own(query.a, own.a.name),
                               or_own(query.b, own.b.name), or_own(query.acc, own.acc.name),
                               or_own(query.scale, own.scale ? scale_text(*own.scale) : "none"),
                               query.settings});
      const auto is_known = [&](const NamedUnit& known) {
        return row_formats(known.unit) == row_formats(named.unit);
      };
      if (std::ranges::none_of(contestant.units, is_known)) contestant.units.push_back(named);
    } catch (const Error&) {
      continue;  // the options suit the unit chosen above, and need not suit this one
    }
  }
  return contestant;
}

// Those in which most designs meet come first.
std::vector<Arena> arenas_of(const std::vector<Contestant>& contestants) {
  std::vector<Arena> arenas;
  for (std::size_t i = 0; i < contestants.size(); ++i) {
    for (const NamedUnit& named : contestants[i].units) {
      const RowFormats formats = row_formats(named.unit);
      auto arena = std::ranges::find(arenas, formats, &Arena::formats);
      if (arena == arenas.end()) {
        arena = arenas.insert(arena, {formats, std::vector<NamedUnit>(contestants.size()),
                                      std::vector<bool>(contestants.size())});
      }
      arena->named[i] = named;
      arena->has_unit[i] = true;
    }
  }
  const auto entrants = [](const Arena& arena) { return std::ranges::count(arena.has_unit, true); };
  std::erase_if(arenas, [&](const Arena& arena) { return entrants(arena) < 2; });
  std::ranges::stable_sort(arenas, std::ranges::greater{}, entrants);
  return arenas;
}

class Comparison {
 public:
  Comparison(std::vector<Contestant> contestants, const DifferenceSearch& search)
      : contestants_(std::move(contestants)), arenas_(arenas_of(contestants_)) {
    if (arenas_.empty()) {
      throw Error("the designs have no formats in common, so no input suits two of them");
    }
    for (std::size_t second = 1; second < contestants_.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first) alike_[{first, second}];
    }
    ProgressLine progress;
    for (Arena& arena : arenas_) {
      progress.update(formats_text(arena.formats));
      compare_in(arena, search);
    }
    std::erase_if(arenas_, [](const Arena& arena) { return arena.dots.empty(); });
  }

  bool found_difference() const { return !arenas_.empty(); }

  std::string report() const {
    std::string text;
    if (found_difference()) text = contestants_.size() == 2 ? explanations() : fingerprint_table();
    for (const auto& [pair, effort] : alike_) text += alike_text(pair, effort);
    return text;
  }

  std::string stimulus() const {
    std::string text;
    for (const Arena& arena : arenas_) {
      // A set for each, since a row's position keys stochastic rounding.
      for (const Dot& dot : arena.dots) {
        text += concat(header_line(header_for(arena.formats)), row_line(arena.formats, dot), "\n");
      }
    }
    return text;
  }

 private:
  // What was spent on a pair that is not told apart yet.
  struct Effort {
    std::vector<std::string> same_knobs;  // sets of formats
    std::vector<std::string> searched;
    std::uint64_t vectors = 0;
    std::size_t largest_depth = 0;
  };

  void compare_in(Arena& arena, const DifferenceSearch& search) {
    std::vector<Unit> units;
    units.reserve(arena.named.size());
    for (const NamedUnit& named : arena.named) units.push_back(named.unit);
    std::vector<UnitPair> pairs;
    for (const auto& [pair, effort] : alike_) {
      if (arena.has_unit[pair.first] && arena.has_unit[pair.second]) pairs.push_back(pair);
    }
    const Fingerprint found = find_fingerprint(units, pairs, search);
    arena.dots = found.dots;
    for (const UnitPair& pair : pairs) {
      if (std::ranges::count(found.left, pair) == 0) {
        alike_.erase(pair);
      } else if (units[pair.first] == units[pair.second]) {
        alike_[pair].same_knobs.push_back(formats_text(arena.formats));
      } else {
        Effort& effort = alike_[pair];
        effort.searched.push_back(formats_text(arena.formats));
        effort.vectors += found.tried;
        effort.largest_depth = std::max(effort.largest_depth, found.largest_depth.at(pair));
      }
    }
  }

  static std::string result_in(const Arena& arena, std::size_t design, const Dot& dot) {
    if (!arena.has_unit[design]) return "-";
    return to_hex(make_ref_engine(arena.named[design].unit)->evaluate_one(dot),
                  arena.formats.d.bits());
  }

  std::string explanations() const {
    const Arena& arena = arenas_.front();
    const Dot& dot = arena.dots.front();
    std::string text;
    std::vector<std::vector<std::string>> results;
    for (std::size_t i = 0; i < contestants_.size(); ++i) {
      const NamedUnit& named = arena.named[i];
      text += concat("== ", contestants_[i].label, "\n\n", explain_text(named, dot), "\n");
      results.push_back(
          {"", contestants_[i].label,
           result_text(arena.formats.d, make_ref_engine(named.unit)->evaluate_one(dot))});
    }
    return concat(text, "They differ for ", formats_text(arena.formats), " on ",
                  terms_text(arena.formats, dot), "\n  ", row_line(arena.formats, dot), "\n",
                  columns_text({}, results, "l", 0));
  }

  std::string fingerprint_table() const {
    std::string text;
    std::vector<std::vector<std::string>> rows{{"design"}};
    for (const Contestant& contestant : contestants_) rows.push_back({contestant.label});
    std::size_t count = 0;
    for (const Arena& arena : arenas_) {
      for (const Dot& dot : arena.dots) {
        text += concat(++count, ". ", formats_text(arena.formats), ": ",
                       terms_text(arena.formats, dot), "\n   ", row_line(arena.formats, dot), "\n");
        rows.front().push_back(concat("d of ", count));
        for (std::size_t i = 0; i < contestants_.size(); ++i) {
          rows[i + 1].push_back(result_in(arena, i, dot));
        }
      }
    }
    return concat(text, "\n", columns_text({}, rows, "l", 0), "\n", count,
                  count == 1 ? " vector tells " : " vectors tell ", "the ", contestants_.size(),
                  " designs apart", alike_.empty() ? ".\n" : ", except for these:\n");
  }

  std::string alike_text(const UnitPair& pair, const Effort& effort) const {
    const auto list = [](const std::vector<std::string>& formats) {
      constexpr std::size_t kMostNamed = 3;
      if (formats.size() <= kMostNamed) return join(formats, "; ");
      return concat(formats.front(), " and ", formats.size() - 1, " more sets of formats");
    };
    std::vector<std::string> parts;
    if (!effort.same_knobs.empty())
      parts.push_back("the same knobs for " + list(effort.same_knobs));
    if (!effort.searched.empty()) {
      parts.push_back(concat("no difference found in ", with_commas(effort.vectors),
                             " hard vectors for ", list(effort.searched), ", with K up to ",
                             with_commas(effort.largest_depth), ", which is not a proof"));
    }
    if (parts.empty()) parts.emplace_back("no formats in common");
    return concat(contestants_[pair.first].label, " and ", contestants_[pair.second].label, ": ",
                  join(parts, "; "), ".\n");
  }

  std::vector<Contestant> contestants_;
  std::vector<Arena> arenas_;
  std::map<UnitPair, Effort> alike_;
};

int run_diff(const DiffOptions& options) {
  std::vector<std::string> names = options.designs;
  names.insert(names.end(), options.more_designs.begin(), options.more_designs.end());
  if (names.size() < 2 || names.size() > kMostDesigns) {
    throw Error("give from 2 to ", kMostDesigns, " designs, as in `mmalab diff a100 h100`");
  }
  std::vector<Contestant> contestants;
  contestants.reserve(names.size());
  for (const std::string& name : names) {
    contestants.push_back(at_place({name.find(':') == std::string::npos ? "" : name},
                                   [&] { return read_contestant(name, options.unit); }));
  }
  if (options.output == "-") throw Error("the report takes standard output; give -o a file");
  std::optional<OutputFile> output;
  if (!options.output.empty()) output.emplace(options.output);

  const Comparison comparison(std::move(contestants), options.search);
  print_out(comparison.report());
  flush_out();
  if (!comparison.found_difference()) {
    if (output) print_note(options.output + " was not written");
    return kExitSame;
  }
  if (output) {
    output->write(comparison.stimulus());
    output->commit();
  }
  return kExitDifferent;
}

}  // namespace

Action define_diff(Command& command) {
  auto options = std::make_shared<DiffOptions>();
  command.option("DESIGN", options->designs, "GPUs or design files: ARCH[:INSTR][:KNOB=VALUE]...");
  command.option("--arch", options->more_designs, "One more design").value_name("DESIGN");
  options->unit.add_query_to(command);
  command.option("--count", options->search.count, "Most vectors for a pair and a set of formats")
      .between(1, 1'000'000'000'000);
  command.option("--seed", options->search.seed, "Of those vectors");
  command.option("-o,--output", options->output, "Write the vectors found, as stimulus")
      .value_name("FILE");
  command.example("mmalab diff a100 h100 --in bf16", "A small input on which they differ");
  command.example("mmalab diff h100 h100:exponent_floor=none", "Where does this knob matter?");
  command.example("mmalab diff v100 a100 h100 mi100 mi250 mi300x -o fingerprint.vec",
                  "A few vectors that tell them all apart");
  return [options] { return run_diff(*options); };
}

}  // namespace mmalab
