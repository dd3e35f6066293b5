#include "identify/probe/device.h"

#include <memory>

#include "support/subprocess.h"
#include "vectors/files/vec_file.h"

namespace mmalab {
namespace {

// A device may give a short row back as it ran it, padded with zeros.
bool echoes(std::string_view field, std::span<const Code> sent) {
  std::size_t count = 0;
  for (auto word = take_word(field); !word.empty(); word = take_word(field), ++count) {
    if (parse_hex(word) != (count < sent.size() ? sent[count] : 0)) return false;
  }
  return count >= sent.size();
}

class ReplyReader {
 public:
  ReplyReader(std::string_view sent, std::string_view reply, const RowFormats& formats,
              std::size_t& most_digits)
      : sent_(sent), reply_(reply), formats_(formats), most_digits_(most_digits) {
    take_line(sent_);  // the header
    if (reply_.starts_with("\xef\xbb\xbf")) reply_.remove_prefix(3);
  }

  std::vector<Code> read(std::span<const Dot> dots) {
    std::vector<Code> d;
    d.reserve(dots.size());
    while (!reply_.empty()) {
      const std::string_view line = trim(take_line(reply_));
      ++line_;
      if (line.empty() || line.front() == '#' || line.front() == '@') continue;
      if (d.size() == dots.size()) fail(line, "follows the last of the ", d.size(), " rows sent");
      d.push_back(read_row(line.substr(0, line.find('#')), dots[d.size()], d.size() + 1));
    }
    if (d.size() < dots.size()) {
      throw Error("the device answered ", d.size(), " of the ", dots.size(), " rows sent");
    }
    return d;
  }

 private:
  static std::string_view take_line(std::string_view& text) {
    const std::size_t end = std::min(text.find('\n'), text.substr(0, text.find('\n')).find('\r'));
    const std::string_view line = text.substr(0, end);
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
    return line;
  }

  template <typename... Parts>
  [[noreturn]] void fail(std::string_view line, const Parts&... reason) const {
    throw Error("line ", line_, " of the device's output, ", quoted_text(line), ", ", reason...);
  }

  Code read_row(std::string_view line, const Dot& dot, std::size_t number) {
    const auto fields = split(line, '|');
    if (fields.size() < 3 || fields.size() > (formats_.scale ? 6U : 4U)) {
      fail(line, "is not a row of the form a | b | c | d");
    }
    const auto sent = split(take_line(sent_), '|');
    const auto is_same = [&](std::size_t field, std::span<const Code> codes) {
      return fields[field] == sent[field] || echoes(fields[field], codes);
    };
    if (!is_same(0, dot.a) || !is_same(1, dot.b) || !is_same(2, {&dot.c, 1})) {
      fail(line, "does not have the operands of row ", number,
           ": the device dropped, reordered or changed rows");
    }
    const std::string_view text = fields.size() % 2 == 0 ? trim(fields[3]) : "";
    if (text.empty()) fail(line, "has no d");
    const auto d = parse_hex(text);
    if (!d || low_bits(*d, formats_.d.bits()) != *d) {
      fail(line, "has the d ", quoted_text(text), ", which is not a bit pattern of ",
           formats_.d.name, " in hex");
    }
    const bool has_prefix = text.starts_with("0x") || text.starts_with("0X");
    most_digits_ = std::max(most_digits_, text.size() - (has_prefix ? 2 : 0));
    return *d;
  }

  std::string_view sent_;
  std::string_view reply_;
  const RowFormats& formats_;
  std::size_t& most_digits_;
  std::uint64_t line_ = 0;
};

// The end of what the device said on standard error, which usually names the cause.
std::string last_words(std::string_view errors) {
  constexpr std::size_t kMostBytes = 600;
  errors = trim(errors);
  if (errors.empty()) return "";
  std::string text = "; it said: ";
  if (errors.size() > kMostBytes) text += "...";
  for (const char c : errors.substr(errors.size() - std::min(errors.size(), kMostBytes))) {
    text += static_cast<unsigned char>(c) < 0x20 ? ' ' : c;
  }
  return text;
}

}  // namespace

Device command_device(const std::string& command, const RowFormats& formats,
                      std::chrono::seconds timeout, std::size_t& most_digits) {
  return [=, &most_digits](std::span<const Dot> dots) {
    std::string stimulus = header_line(header_for(formats));
    for (const Dot& dot : dots) append_row(stimulus, formats, dot);
    // Room for a device that pads every row to a long instruction.
    constexpr std::size_t kSpareBytesPerRow = 4096;
    const std::size_t most_output = 2 * stimulus.size() + kSpareBytesPerRow * (dots.size() + 1000);
    const ProcessResult result =
        run_process({"/bin/sh", "-c", command},
                    {.input = stimulus, .timeout = timeout, .most_output = most_output});
    if (result.end == ProcessResult::End::kTimedOut) {
      throw Error("the device did not finish ", dots.size(), " rows in ", timeout.count(),
                  " s, and was stopped; see --timeout", last_words(result.err));
    }
    if (result.end == ProcessResult::End::kTooMuchOutput) {
      throw Error("the device printed more than the limit of ", most_output, " bytes for ",
                  dots.size(), " rows, and was stopped");
    }
    if (!result.succeeded()) throw Error("the device ", result.ending(), last_words(result.err));
    return ReplyReader(stimulus, result.out, formats, most_digits).read(dots);
  };
}

Device checked_for_repeats(Device device, const RowFormats& formats) {
  auto earlier = std::make_shared<std::vector<std::pair<Dot, Code>>>();
  return [device = std::move(device), formats, earlier](std::span<const Dot> dots) {
    constexpr std::size_t kRepeats = 256;
    const std::size_t stride = dots.size() / kRepeats + 1;
    std::vector<Dot> batch(dots.begin(), dots.end());
    for (std::size_t i = 0; i < dots.size(); i += stride) batch.push_back(dots[i]);
    for (const auto& [dot, d] : *earlier) batch.push_back(dot);
    std::vector<Code> d = device(batch);

    std::size_t next = dots.size();
    const auto require_same = [&](Code before) {
      if (d[next] != before) {
        throw Error(
            "the device answered the same row differently twice, ",
            to_hex(before, formats.d.bits()), " and ", to_hex(d[next], formats.d.bits()),
            "; probe needs a deterministic unit. The row: ", row_line(formats, batch[next]));
      }
      ++next;
    };
    for (std::size_t i = 0; i < dots.size(); i += stride) require_same(d[i]);
    for (const auto& [dot, before] : *earlier) require_same(before);
    if (earlier->empty()) {
      for (std::size_t i = 0; i < dots.size(); i += stride) earlier->emplace_back(dots[i], d[i]);
    }
    d.resize(dots.size());
    return d;
  };
}

}  // namespace mmalab
