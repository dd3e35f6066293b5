#include "vectors/replay/batches.h"

namespace mmalab {

void evaluate_set(VectorSource& source, const RowFormats& formats, Engine& engine,
                  const std::function<void(const Row&, Code d)>& visit) {
  constexpr std::size_t kMostRows = 1024;
  constexpr std::size_t kMostProducts = 1 << 16;
  std::vector<Row> rows(kMostRows);
  std::vector<Dot> dots(kMostRows);
  std::vector<Code> results(kMostRows);
  for (bool has_more = true; has_more;) {
    std::size_t count = 0;
    for (std::size_t products = 0; count < kMostRows && products < kMostProducts; ++count) {
      has_more = source.next_row(formats, rows[count]);
      if (!has_more) break;
      products += rows[count].dot.a.size();
      std::swap(dots[count], rows[count].dot);
    }
    engine.evaluate({dots.data(), count}, {results.data(), count});
    for (std::size_t i = 0; i < count; ++i) {
      std::swap(dots[i], rows[i].dot);
      visit(rows[i], results[i]);
      // Rows keep their memory for the next batch, but long ones must not pile up in every slot.
      if (rows[i].dot.a.size() > kMostProducts / kMostRows * 4) rows[i].dot = {};
    }
  }
}

}  // namespace mmalab
