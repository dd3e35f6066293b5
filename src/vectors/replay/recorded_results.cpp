#include "vectors/replay/recorded_results.h"

#include "support/layout.h"
#include "support/line_reader.h"
#include "vectors/files/vector_files.h"

namespace mmalab {

class RecordedResults::Player : public Engine {
 public:
  Player(RecordedResults& results, const Unit& unit)
      : results_(results), formats_(row_formats(unit)) {}

  void evaluate(std::span<const Dot> dots, std::span<Code> d) override {
    for (std::size_t i = 0; i < dots.size(); ++i) d[i] = results_.next_result(formats_, dots[i]);
  }

 private:
  RecordedResults& results_;
  RowFormats formats_;
};

RecordedResults::RecordedResults(const std::string& path)
    : name_(input_name(path)), source_(open_vector_file(path)), header_(source_->next_set()) {}

std::unique_ptr<Engine> RecordedResults::engine_for(const Unit& unit) {
  return std::make_unique<Player>(*this, unit);
}

Code RecordedResults::next_result(const RowFormats& formats, const Dot& dot) {
  while (header_ && !source_->next_row(formats, row_)) header_ = source_->next_set();
  if (!header_)
    throw Error(name_, ": the results end after ", count_text(rows_, "row"),
                ", before the vectors do");
  ++rows_;
  const std::array known{formats.a, formats.b, formats.c, formats.d,
                         formats.scale ? formats.scale->format : formats.d};
  at_place(header_->place, [&] {
    if (row_formats(*header_, known) != formats)
      throw Error("these are not the formats of the vectors");
  });
  const Dot& own = row_.dot;
  return at_place({name_, row_.line}, [&] {
    if (std::tie(own.a, own.b, own.c, own.scale_a, own.scale_b) !=
        std::tie(dot.a, dot.b, dot.c, dot.scale_a, dot.scale_b)) {
      throw Error("these are not the operands of vector ", with_commas(rows_),
                  "; the results must have the same rows in the same order");
    }
    if (row_.d.match != Expected::Match::kCode) throw Error("a result's d must be one bit pattern");
    return row_.d.code;
  });
}

void RecordedResults::require_end() {
  for (; header_; header_ = source_->next_set()) {
    if (source_->skip_row())
      throw Error(name_, ": the results go on after the ", count_text(rows_, "vector"),
                  " replayed");
  }
}

}  // namespace mmalab
