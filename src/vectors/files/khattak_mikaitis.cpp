#include "vectors/files/khattak_mikaitis.h"

#include <algorithm>
#include <charconv>

#include "model/blocks/convert.h"
#include "support/line_reader.h"

namespace mmalab {
namespace {

namespace fs = std::filesystem;

// <role>_<GPU>_<format>.txt, in lower case.
struct CaptureName {
  std::string role;
  std::string gpu;
  std::string format;
};

std::optional<CaptureName> capture_name(const fs::path& file) {
  const std::string stem = lower_case(file.stem().string());
  const std::size_t last = stem.rfind('_');
  if (lower_case(file.extension().string()) != ".txt" || stem.find('_') != 1 || last < 3) {
    return std::nullopt;
  }
  std::string gpu = stem.substr(2, last - 2);
  std::erase_if(gpu, [](char c) { return c == '_' || c == '-'; });
  return CaptureName{stem.substr(0, 1), gpu, stem.substr(last + 1)};
}

std::string file_beside(const fs::path& d_file, const std::string& role, const std::string& gpu) {
  const fs::path folder = fs::absolute(d_file).parent_path();
  std::vector<std::string> found;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const auto name = capture_name(entry.path());
    if (name && name->role == role && name->gpu == gpu && find_format(name->format) &&
        (role != "c" || name->format == "fp32")) {
      found.push_back((d_file.parent_path() / entry.path().filename()).string());
      // Among several, the folder's name decides.
      if (name->format == lower_case(folder.filename().string())) return found.back();
    }
  }
  if (found.size() == 1) return found.front();
  std::sort(found.begin(), found.end());
  throw Error(d_file.string(), ": there must be one ", role, "_<GPU>_",
              role == "c" ? "fp32" : "<format>", ".txt beside it, and there ",
              found.empty() ? "is none" : "are " + join(found));
}

class KhattakMikaitisReader : public VectorSource {
 public:
  KhattakMikaitisReader(const fs::path& d_file, const CaptureName& name)
      : d_(d_file.string()),
        a_(file_beside(d_file, "a", name.gpu)),
        b_(file_beside(d_file, "b", name.gpu)),
        c_(file_beside(d_file, "c", name.gpu)) {
    header_.place = {d_file.string()};
    header_.arch = name.gpu;
    header_.a = capture_name(a_.place().file).value_or(name).format;
    header_.b = capture_name(b_.place().file).value_or(name).format;
    header_.acc = name.format;
    header_.origin = "capture";
    // The files do not say so, but on Hopper fp8 into fp32 ran as wgmma, and without its c.
    c_is_zero_ = (name.gpu == "h100" || name.gpu.ends_with("h200") || name.gpu == "hopper") &&
                 name.format == "fp32" && format_named(header_.a).bits() == 8;
    header_.instr = c_is_zero_ ? "wgmma" : "mma";
  }

  std::optional<SetHeader> next_set() override {
    if (std::exchange(started_, true)) return std::nullopt;
    return header_;
  }

  bool skip_row() override {
    const std::array<LineReader*, 4> files{&a_, &b_, &c_, &d_};
    const LineReader* ended = nullptr;
    const LineReader* continuing = nullptr;
    for (std::size_t i = 0; i < files.size(); ++i) {
      auto line = files[i]->next();
      while (line && trim(*line).empty()) line = files[i]->next();
      texts_[i] = trim(line.value_or(""));
      (line ? continuing : ended) = files[i];
    }
    if (continuing != nullptr && ended != nullptr) {
      throw Error(continuing->place().text(),
                  ": the files are of unequal length: ", ended->place().file, " ends after ", rows_,
                  " vectors");
    }
    rows_ += continuing != nullptr ? 1 : 0;
    return continuing != nullptr;
  }

  bool next_row(const RowFormats& formats, Row& row) override {
    if (!skip_row()) return false;
    Dot& dot = row.dot;
    at_place(a_.place(), [&] { read_operands(texts_[0], formats.a, dot.a); });
    at_place(b_.place(), [&] { read_operands(texts_[1], formats.b, dot.b); });
    const Code c = at_place(c_.place(), [&] { return read_binary(texts_[2]); });
    dot.c = c_is_zero_ ? 0 : formats.c == fp32_ ? c : convert(c, fp32_, formats.c);
    row.d = at_place(d_.place(), [&] { return read_result(texts_[3], formats.d); });
    dot.scale_a.clear();
    dot.scale_b.clear();
    dot.position = rows_ - 1;
    row.line = d_.place().line;
    require_depth(dot);
    return true;
  }

 private:
  void require_depth(const Dot& dot) {
    if (depth_ == 0) depth_ = std::max(dot.a.size(), dot.b.size());
    for (const auto& [file, count] : {std::pair(&a_, dot.a.size()), std::pair(&b_, dot.b.size())}) {
      if (count == depth_) continue;
      throw Error(file->place().text(), ": the line has ", count,
                  " values, and the set has K = ", depth_);
    }
  }

  Code narrowed(Code word, const Format& format) const {
    if (format.bits() == fp32_.bits()) return word;
    const Code code = convert(word, fp32_, format);
    if (convert(code, format, fp32_) != word && decode(fp32_, word).kind != Kind::kNan) {
      throw Error("the fp32 word ", to_hex(word, 32), " is not a value of ", format.name);
    }
    return code;
  }

  void read_operands(std::string_view text, const Format& format, std::vector<Code>& codes) const {
    codes.clear();
    for (auto word = take_word(text); !word.empty(); word = take_word(text)) {
      const auto value = parse_hex(word);
      const std::size_t prefix = word.size() > 1 && (word[1] == 'x' || word[1] == 'X') ? 2 : 0;
      if (!value || word.size() != prefix + 8) {
        throw Error(quoted_text(word), " is not an fp32 word of 8 hex digits");
      }
      codes.push_back(narrowed(*value, format));
    }
  }

  static Code read_binary(std::string_view text) {
    if (text.size() != 32 || text.find_first_not_of("01") != std::string_view::npos) {
      throw Error(quoted_text(text), " is not an fp32 word of 32 binary digits");
    }
    Code word = 0;
    std::from_chars(text.data(), text.data() + text.size(), word, 2);
    return word;
  }

  Expected read_result(std::string_view text, const Format& format) const {
    const Code word = read_binary(text);
    // Widening a NaN to fp32 need not have kept its bits.
    if (format != fp32_ && decode(fp32_, word).kind == Kind::kNan) {
      return {Expected::Match::kAnyNan};
    }
    return {Expected::Match::kCode, narrowed(word, format)};
  }

  const Format fp32_ = fp32_format();
  LineReader d_;
  LineReader a_;
  LineReader b_;
  LineReader c_;
  SetHeader header_;
  std::array<std::string_view, 4> texts_;  // the current lines of a, b, c and d
  bool c_is_zero_ = false;
  bool started_ = false;
  std::uint64_t rows_ = 0;
  std::size_t depth_ = 0;
};

}  // namespace

bool is_khattak_mikaitis_result(const fs::path& file) {
  const auto name = capture_name(file);
  return name && name->role == "d" && (name->format == "fp32" || name->format == "fp16");
}

std::unique_ptr<VectorSource> open_khattak_mikaitis(const fs::path& d_file) {
  const auto name = capture_name(d_file);
  if (!name) throw Error(d_file.string(), ": not named d_<GPU>_<format>.txt");
  return std::make_unique<KhattakMikaitisReader>(d_file, *name);
}

}  // namespace mmalab
