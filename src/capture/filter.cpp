#include "capture/filter.h"

#include <set>

#include "capture/dots.h"
#include "capture/layout_check.h"
#include "support/line_reader.h"
#include "support/output_file.h"
#include "vectors/files/vec_file.h"
#include "vectors/files/vector_files.h"

namespace mmalab::capture {
namespace {

bool is_wanted(const SetHeader& header, const FilterOptions& options) {
  const auto passes = [](std::string_view wanted, const std::string& held) {
    return wanted.empty() || format_named(trim(wanted)) == find_format(held);
  };
  const auto inputs = split(options.inputs, ',');
  if (inputs.size() > 2) throw Error("--in takes one format, or two with a comma between");
  const std::string scale = header.scale.empty() ? "none" : header.scale;
  return passes(inputs.front(), header.a) && passes(inputs.back(), header.b) &&
         passes(options.acc, header.acc) &&
         (options.scale.empty() || lower_case(options.scale) == scale);
}

// The set's next rows, padded; none at its end.
std::vector<Dot> read_padded_rows(VectorSource& source, const Instruction& instruction,
                                  const std::string& file) {
  constexpr std::size_t kMostProducts = std::size_t{1} << 20;
  std::vector<Dot> dots;
  Row row;
  for (std::size_t products = 0;
       products < kMostProducts && source.next_row(instruction.formats, row);
       products += row.dot.a.size()) {
    at_place({file, row.line}, [&] { pad_to_depth(instruction, row.dot); });
    dots.push_back(row.dot);
  }
  return dots;
}

// Returns the number of rows written.
std::uint64_t capture_set(Backend& device, const Instruction& instruction, VectorSource& source,
                          const std::string& file, OutputFile& output) {
  std::string text = header_line(result_header(device.info(), instruction));
  std::uint64_t rows = 0;
  while (true) {
    const std::vector<Dot> dots = read_padded_rows(source, instruction, file);
    if (dots.empty()) return rows;
    const std::vector<Code> d = run_dots(device, instruction, dots);
    for (std::size_t i = 0; i < dots.size(); ++i) {
      append_row(text, instruction.formats, dots[i], d[i]);
    }
    output.write(text);
    text.clear();
    rows += dots.size();
  }
}

}  // namespace

void run_filter(Backend& device, const FilterOptions& options) {
  OutputFile output(options.output);
  std::set<std::string> checked;
  std::uint64_t rows = 0;
  for (const std::string& file : find_vector_files({options.input})) {
    const auto source = open_stimulus_file(file);
    while (auto next = source->next_set()) {
      SetHeader& header = *next;
      if (!is_wanted(header, options)) continue;
      if (!options.instr.empty()) header.instr = lower_case(options.instr);
      const Instruction instruction =
          at_place(header.place, [&] { return choose_instruction(device.info(), header); });
      if (checked.insert(instruction.id).second) check_layout(device, instruction);
      rows += capture_set(device, instruction, *source, header.place.file, output);
    }
  }
  if (rows == 0) {
    throw Error(input_name(options.input), ": no vectors to capture");
  }
  output.commit();
}

}  // namespace mmalab::capture
