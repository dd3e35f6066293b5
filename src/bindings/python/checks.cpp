#include "bindings/python/bindings.h"
#include "matrix/verify/explain_element.h"
#include "matrix/verify/search.h"
#include "model/blocks/value.h"
#include "model/designs/catalog.h"

namespace mmalab {
namespace {

nb::dict candidate_dict(const Candidate& candidate,
                        const std::vector<std::shared_ptr<const Design>>& designs) {
  nb::list units;
  for (const NamedUnit& named : candidate.units) {
    units.append(DesignUnit{*std::ranges::find(designs, named.arch, &Design::arch), named});
  }
  const Verdict& verdict = candidate.verdict;
  nb::list differences;
  for (const Difference& difference : verdict.differences) {
    differences.append(
        nb::make_tuple(nb::tuple(nb::cast(indices_of(difference.flat, verdict.shape))),
                       to_double(verdict.claimed_format, difference.claimed),
                       to_double(verdict.format, difference.expected), difference.claimed,
                       difference.expected, difference.ulps));
  }
  nb::dict fields;
  fields["units"] = units;
  fields["schedule"] = schedule_text(candidate.product.schedule());
  fields["input_rounding"] =
      candidate.rounding ? nb::cast(name_in(kRoundingNames, *candidate.rounding)) : nb::none();
  fields["kernels"] = candidate.kernels;
  fields["options"] = candidate.scaling;
  fields["conversions"] = nb::cast(candidate.product.reports(), nb::rv_policy::copy);
  fields["checked"] = verdict.checked;
  fields["mismatches"] = verdict.mismatches;
  fields["most_ulps"] = verdict.most_ulps;
  fields["differences"] = differences;
  return fields;
}

nb::dict result_dict(const SearchResult& result,
                     const std::vector<std::shared_ptr<const Design>>& designs) {
  nb::list candidates;
  for (const Candidate& candidate : result.matches.empty() ? result.closest : result.matches) {
    candidates.append(candidate_dict(candidate, designs));
  }
  nb::dict fields;
  fields["candidates"] = candidates;
  fields["tried"] = result.tried;
  fields["unfinished"] = result.unfinished;
  fields["untried"] = result.untried;
  nb::list rivals;
  for (const RivalVerdict& rival : result.rivals) {
    nb::list units;
    for (const NamedUnit& named : rival.units) {
      units.append(DesignUnit{std::make_shared<const Design>(load_design(named.arch)), named});
    }
    rivals.append(nb::make_tuple(units, rival.compared, rival.differing));
  }
  fields["rivals"] = rivals;
  return fields;
}

CheckOptions make_check(std::optional<std::size_t> sample, std::uint64_t seed, std::size_t show,
                        int threads, nb::handle progress) {
  return {sample, seed, show, interruptible(threads, progress)};
}

// A claimed D, or its digest.
using ClaimOrDigest = std::variant<Array, std::string>;

nb::dict check_unit(const Operands& operands, const ClaimOrDigest& claim, const DesignUnit& unit,
                    const std::string& schedule, const CheckOptions& options) {
  SearchResult result;
  {
    const nb::gil_scoped_release unlocked;
    const Array* claimed = std::get_if<Array>(&claim);
    result = claimed != nullptr
                 ? check_one(operands, *claimed, *unit.design, unit.named, schedule, options)
                 : check_digest(operands, std::get<std::string>(claim), *unit.design, unit.named,
                                schedule, options);
  }
  return result_dict(result, {unit.design});
}

nb::dict search_designs(const Operands& operands, const ClaimOrDigest& claim,
                        const std::vector<std::string>& archs, const UnitQuery& query,
                        const std::string& schedule, const CheckOptions& options,
                        std::optional<std::size_t> tries, const BoundMethod* emulation,
                        bool is_search) {
  SearchSpace space{.query = query, .schedule = schedule};
  std::vector<std::shared_ptr<const Design>> designs;
  designs.reserve(archs.size());
  for (const std::string& arch : archs) {
    designs.push_back(
        std::make_shared<const Design>(space.designs.emplace_back(load_design(arch))));
  }
  SearchResult result;
  {
    const nb::gil_scoped_release unlocked;
    const Array* claimed = std::get_if<Array>(&claim);
    result = emulation != nullptr
                 ? check_emulated(operands, claim, emulation->method, space, is_search, options)
             : claimed != nullptr
                 ? search(operands, *claimed, space, options)
                 : search_digest(operands, std::get<std::string>(claim), space, options, tries);
  }
  return result_dict(result, designs);
}

std::string explain(const Product& product, const DesignUnit& unit, const Shape& index,
                    std::size_t chain, std::optional<std::size_t> block, bool all_blocks) {
  const nb::gil_scoped_release unlocked;
  return explain_element(product, unit.named, index, chain,
                         {.block = block, .all_blocks = all_blocks});
}

}  // namespace

void bind_checks(nb::module_& module) {
  nb::class_<CheckOptions>(module, "CheckOptions")
      .def(nb::new_(&make_check), nb::arg("sample").none(), nb::arg("seed"), nb::arg("show"),
           nb::arg("threads"), nb::arg("progress").none());
  module.def("check_unit", &check_unit);
  module.def("search_designs", &search_designs, nb::arg("operands"), nb::arg("claim"),
             nb::arg("archs"), nb::arg("query"), nb::arg("schedule"), nb::arg("options"),
             nb::arg("tries").none(), nb::arg("emulation").none(), nb::arg("is_search"));
  module.def("fresh_seed", &fresh_seed);
  module.def("explain", &explain, nb::arg("product"), nb::arg("unit"), nb::arg("index"),
             nb::arg("chain"), nb::arg("block").none(), nb::arg("all_blocks"));
}

}  // namespace mmalab
