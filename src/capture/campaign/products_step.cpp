// Whole products by the vendor's library, for testing audits. The library may split K as it likes,
// so they are recorded and not judged.
#include "capture/campaign/bell_values.h"
#include "capture/campaign/step.h"
#include "support/output_file.h"

namespace mmalab::capture {
namespace {

struct ProductKind {
  const char* input;
  const char* acc;
  int least_chip;
};
constexpr ProductKind kProductKinds[] = {{"fp16", "fp32", 75},
                                         {"fp16", "fp16", 75},
                                         {"bf16", "fp32", 80},
                                         {"tf32", "fp32", 80},
                                         {"fp64", "fp64", 80}};
// M, N and K. The last is long and thin, which invites the library to split K.
constexpr std::array<int, 3> kProductShapes[] = {{64, 48, 64}, {128, 96, 256}, {16, 16, 2048}};

std::string draw_matrix(const Format& format, int elements, RandomStream& random) {
  std::string bytes;
  for (const Code code : draw_bells(format, elements, random)) {
    for (int bit = 0; bit < format.bits(); bit += 8) bytes += static_cast<char>(code >> bit);
  }
  return bytes;
}

// NumPy has no bf16, so that is widened to float32, exactly. tf32 is a float32 as it is.
std::string npy_file(const Format& format, int rows, int columns, std::string bytes) {
  if (format.name == "bf16") {
    std::string wide;
    for (std::size_t i = 0; i < bytes.size(); i += 2) wide += {'\0', '\0', bytes[i], bytes[i + 1]};
    bytes = wide;
  }
  std::string header = concat("{'descr': '<f", bytes.size() / rows / columns,
                              "', 'fortran_order': False, 'shape': (", rows, ", ", columns, "), }");
  // With the magic, the version and this length before it, the data starts at byte 128.
  constexpr char kHeaderBytes = 118;
  header.resize(kHeaderBytes - 1, ' ');
  return concat("\x93NUMPY\x01", '\0', kHeaderBytes, '\0', header, "\n", bytes);
}

// Returns a line that says what the files are.
std::string capture_product(Backend& device, LibraryProduct product, const StepOptions& options) {
  const Format input = format_named(product.input);
  const Format acc = format_named(product.acc);
  RandomStream random(options.seed, product.k);
  product.a = draw_matrix(input, product.m * product.k, random);
  product.b = draw_matrix(input, product.k * product.n, random);
  product.d.resize(product.m * product.n * acc.bits() / 8);
  const std::string library = device.multiply(product);

  const std::string name =
      concat(input.name, "-", acc.name, "-", product.m, "x", product.n, "x", product.k);
  write_file(options.folder / (name + "-a.npy"), npy_file(input, product.m, product.k, product.a));
  write_file(options.folder / (name + "-b.npy"), npy_file(input, product.k, product.n, product.b));
  write_file(options.folder / (name + "-d.npy"), npy_file(acc, product.m, product.n, product.d));
  return concat(name, ": D = A * B by ", library, " on ", device.info().name, "\n");
}

}  // namespace

StepResult run_products(Backend& device, const StepOptions& options) {
  StepResult result;
  std::string origins;
  for (const ProductKind& kind : kProductKinds) {
    if (device.info().chip < kind.least_chip) continue;
    for (const auto& [m, n, k] : kProductShapes) {
      try {
        origins += capture_product(device, {kind.input, kind.acc, m, n, k}, options);
        result.results += m * n;
      } catch (const Error& error) {
        if (origins.empty()) throw;  // the library does not work at all
        result.remarks.push_back(
            concat("no ", kind.input, " product with K = ", k, ": ", error.what()));
      }
    }
  }
  write_file(options.folder / "origin.txt", origins);
  return result;
}

}  // namespace mmalab::capture
