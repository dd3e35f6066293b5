#include "model/designs/spelling.h"

#include <algorithm>
#include <bit>
#include <cstdio>

namespace mmalab {
namespace {

using Words = std::vector<std::string>;

const Words kNarrowFormats{"e4m3", "e5m2", "e3m2", "e2m3", "e2m1"};

constexpr std::array<Named<std::string_view>, 4> kPtxRoundings{
    {{"rn", "rne"}, {"rz", "rz"}, {"rm", "rd"}, {"rp", "ru"}}};

int checked_depth(int depth) {
  if (depth > 0 && std::has_single_bit(static_cast<unsigned>(depth))) return depth;
  throw Error("no instruction has a depth of ", depth);
}

// The dot-separated parts of a PTX spelling, sorted by what they say.
struct PtxParts {
  std::optional<int> k;
  Words types;
  std::string kind;
  std::string scale_format;
  bool is_sparse = false;
  bool block_scale = false;
  int scales_per_instruction = 0;
  int scale_lanes = 0;
  std::vector<Setting> settings;
};

void read_ptx_part(const std::string& part, PtxParts& parts) {
  const Words neutral{"mma", "mma_async", "sync", "aligned", "row", "col", "ws"};
  int rows = 0;
  int columns = 0;
  int depth = 0;
  int used = 0;
  if (std::count(neutral.begin(), neutral.end(), part) > 0 || part.starts_with("cta_group::") ||
      part.starts_with("collector::")) {
    return;
  }
  if (std::sscanf(part.c_str(), "m%3dn%3dk%3d%n", &rows, &columns, &depth, &used) == 3 &&
      used == static_cast<int>(part.size())) {
    parts.k = checked_depth(depth);
  } else if (part.starts_with("kind::")) {
    parts.kind = part.substr(6);
  } else if (part == "block_scale") {
    parts.block_scale = true;
  } else if (part == "scale_vec::1x" || part == "scale_vec::2x" || part == "scale_vec::4x") {
    parts.scales_per_instruction = part[11] - '0';
  } else if (part == "block16" || part == "block32") {
    parts.scale_lanes = part == "block16" ? 16 : 32;
  } else if (part == "satfinite") {
    parts.settings.push_back({"saturate", "true"});
  } else if (part == "ue8m0" || part == "ue4m3") {
    parts.scale_format = part;
  } else if (const auto format = find_format(part)) {
    parts.types.push_back(format->name);
  } else if (part.size() == 2 && part[0] == 'r') {
    parts.settings.push_back({"rounding", std::string(value_in(kPtxRoundings, part))});
  } else if (part == "sp" || part == "sp::ordered_metadata") {
    parts.is_sparse = true;
  } else {
    throw Error("its part ", quoted_text(part), " is not known");
  }
}

Words ptx_scales(const PtxParts& parts, bool is_fp4) {
  if (!parts.block_scale) return {"none"};
  int lanes = parts.scale_lanes;
  if (parts.scales_per_instruction > 0) lanes = (is_fp4 ? 64 : 32) / parts.scales_per_instruction;
  if (lanes == 0) lanes = parts.scale_format == "ue4m3" ? 16 : 32;
  if (!parts.scale_format.empty()) return {concat(parts.scale_format, "/", lanes)};
  return {concat("ue8m0/", lanes), concat("ue4m3/", lanes)};
}

// tcgen05 spells only a kind; its formats are in a descriptor.
Words formats_of_kind(const std::string& kind) {
  if (kind == "f16") return {"fp16", "bf16"};
  if (kind == "tf32") return {"tf32"};
  if (kind == "i8") return {"int8", "uint8"};
  if (kind == "f8f6f4" || kind == "mxf8f6f4") return kNarrowFormats;
  if (kind == "mxf4" || kind == "mxf4nvf4") return {"e2m1"};
  throw Error("it needs kind::f16, tf32, i8, f8f6f4, mxf8f6f4, mxf4 or mxf4nvf4");
}

Spelling parse_ptx(const std::string& text) {
  const auto words = split(text, '.');
  PtxParts parts;
  for (std::size_t i = 1; i < words.size(); ++i) read_ptx_part(std::string(words[i]), parts);
  const bool is_fp4 = parts.kind.starts_with("mxf4");
  Spelling spelling{.instrs = {is_fp4 ? "mxf4" : std::string(words[0])},
                    .scales = ptx_scales(parts, is_fp4),
                    .k = parts.k,
                    .settings = parts.settings,
                    .is_sparse = parts.is_sparse};
  if (words[0] == "tcgen05") {
    spelling.a = spelling.b = formats_of_kind(parts.kind);
    return spelling;
  }
  const std::size_t types = words[0] == "mma" ? 4 : 3;
  if (!parts.k || parts.types.size() != types) {
    throw Error("it needs a shape such as m16n8k16, and the types of D, A",
                types == 4 ? ", B and C" : " and B");
  }
  spelling.acc = {parts.types[0]};
  spelling.a = {parts.types[1]};
  spelling.b = {parts.types[2]};
  if (types == 4 && parts.types[3] != parts.types[0]) {
    spelling.settings.push_back({"c", parts.types[3]});
  }
  return spelling;
}

Words amd_formats(std::string_view type) {
  if (type == "fp8") return {"e4m3fnuz", "e4m3"};
  if (type == "bf8") return {"e5m2fnuz", "e5m2"};
  if (type == "f8f6f4") return kNarrowFormats;
  if (type == "iu8") return {"int8", "uint8"};
  if (type == "iu4") return {"int4", "uint4"};
  return {format_named(type).name};
}

// What follows "mfma_" or its like: [scale_]D_MxNxK[_][Bb_]A[_B][_1k|_w32|_w64][_gfx12]
Spelling parse_amd(const char* instr, bool is_sparse, std::string text) {
  const Words neutral{"", "1k", "w32", "w64", "gfx12", "tied"};
  Spelling spelling{.instrs = {instr}, .scales = {"none"}, .is_sparse = is_sparse};
  if (text.starts_with("scale_")) {
    spelling.scales = {"ue8m0/32"};
    text.erase(0, 6);
  }
  char acc[5] = {};
  int rows = 0;
  int columns = 0;
  int depth = 0;
  int used = 0;
  if (std::sscanf(text.c_str(), "%4[a-z0-9]_%3dx%3dx%3d%n", acc, &rows, &columns, &depth, &used) !=
      4) {
    throw Error("it needs the type of D and a shape, as in v_mfma_f32_32x32x8_f16");
  }
  // CDNA 1 and 2 put no underscore before the type. Their bf16 is the legacy form, unless _1k.
  const bool is_legacy = text.substr(used) == "bf16";
  if (is_legacy) spelling.instrs = {"mfma-legacy", "mfma"};
  std::vector<Words> types;
  for (const std::string_view part : split(std::string_view(text).substr(used), '_')) {
    const bool counts_blocks =
        part.ends_with('b') && parse_unsigned(part.substr(0, part.size() - 1));
    if (std::ranges::count(neutral, part) == 0 && !counts_blocks)
      types.push_back(amd_formats(part));
  }
  if (types.empty() || types.size() > 2)
    throw Error("it needs the type of A and B after the shape");
  spelling.a = types.front();
  spelling.b = types.back();
  spelling.acc = {format_named(acc).name};
  spelling.k = checked_depth(depth);
  return spelling;
}

// What follows "v_dot2_": D_A
Spelling parse_dot2(std::string_view text) {
  const auto types = split(text, '_');
  if (types.size() != 2) throw Error("it needs the types of D and of A, as in v_dot2_f32_f16");
  Spelling spelling{.instrs = {"dot2"}, .scales = {"none"}};
  spelling.acc = amd_formats(types[0]);
  spelling.a = spelling.b = amd_formats(types[1]);
  return spelling;
}

std::optional<Spelling> parse_any_vendor(const std::string& lower) {
  if (constexpr std::string_view kDot2 = "v_dot2_"; lower.starts_with(kDot2)) {
    return parse_dot2(lower.substr(kDot2.size()));
  }
  if (lower.starts_with("wmma.")) {
    throw Error(
        "the compiler turns wmma into mma instructions of a depth that it chooses; give "
        "--instr mma, and --set k= with that depth");
  }
  for (const std::string_view prefix : {"mma.", "wgmma.", "tcgen05."}) {
    if (lower.starts_with(prefix)) return parse_ptx(lower);
  }
  constexpr std::array<Named<const char*>, 4> kAmdFamilies{
      {{"mfma", "mfma"}, {"smfmac", "mfma"}, {"wmma", "wmma"}, {"swmmac", "wmma"}}};
  for (const char* style : {"v_", "__builtin_amdgcn_"}) {
    for (const auto& [family, instr] : kAmdFamilies) {
      const std::string prefix = concat(style, family, "_");
      if (lower.starts_with(prefix))
        return parse_amd(instr, family != instr, lower.substr(prefix.size()));
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Spelling> parse_spelling(std::string_view text) {
  auto spelling = at_place({"instruction " + quoted_text(text)},
                           [&] { return parse_any_vendor(lower_case(text)); });
  if (spelling && spelling->is_sparse && spelling->k) spelling->k = std::max(*spelling->k / 2, 1);
  return spelling;
}

}  // namespace mmalab
