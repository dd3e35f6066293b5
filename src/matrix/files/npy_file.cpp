#include "matrix/files/npy_file.h"

#include <algorithm>
#include <bit>

namespace mmalab {
namespace {

constexpr std::size_t kLongestNpyHeader = 1 << 16;

struct NpyHeader {
  std::optional<std::string> descr;
  std::optional<bool> fortran_order;
  std::optional<Shape> shape;
};

// The header is a Python dict such as {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }.
class NpyHeaderParser {
 public:
  explicit NpyHeaderParser(std::string_view text) : rest_(text) {}

  NpyHeader parse() {
    NpyHeader header;
    expect("{");
    while (!take("}")) {
      const std::string key = text();
      expect(":");
      if (key == "descr") {
        if (take("[")) throw Error("a structured array is not a matrix; save one of its fields");
        header.descr = text();
      } else if (key == "fortran_order") {
        header.fortran_order = take("True");
        if (!*header.fortran_order) expect("False");
      } else if (key == "shape") {
        header.shape = lengths();
      } else {
        throw Error("the header has the unknown key ", quoted_text(key));
      }
      take(",");
    }
    return header;
  }

 private:
  bool take(std::string_view token) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  [[noreturn]] void fail(std::string_view wanted) const {
    throw Error("the header is damaged: expected ", wanted, " at ", quoted_text(trim(rest_)));
  }

  void expect(std::string_view token) {
    if (!take(token)) fail(token);
  }

  std::string text() {
    const char quote = take("\"") ? '"' : '\'';
    if (quote == '\'') expect("'");
    const std::size_t end = rest_.find(quote);
    if (end == std::string_view::npos) fail("a closing quote");
    std::string inside(rest_.substr(0, end));
    rest_.remove_prefix(end + 1);
    return inside;
  }

  Shape lengths() {
    Shape shape;
    expect("(");
    while (!take(")")) {
      const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
      const auto length = parse_unsigned(digits);
      if (!length) fail("a length");
      shape.push_back(*length);
      rest_.remove_prefix(digits.size());
      take("L");  // Python 2's long integers
      take(",");
    }
    return shape;
  }

  std::string_view rest_;
};

struct NpyType {
  std::optional<Format> format;
  int bytes = 1;
  bool big_endian = std::endian::native == std::endian::big;
};

NpyType npy_type(const std::string& descr) {
  NpyType type;
  std::string_view rest = descr;
  if (rest.find_first_of("<>|=") == 0) {
    if (rest[0] == '<' || rest[0] == '>') type.big_endian = rest[0] == '>';
    rest.remove_prefix(1);
  }
  if (rest.size() == 2 && std::string_view("1248").find(rest[1]) != std::string_view::npos) {
    type.bytes = rest[1] - '0';
    // NumPy saves the types of ml_dtypes without their names, as V1, V2 or f1.
    if (rest[0] == 'u' || rest[0] == 'V' || rest == "f1") return type;
    if (rest[0] == 'f') type.format = format_named(concat("fp", 8 * type.bytes));
    if (rest[0] == 'i' || rest == "b1") type.format = format_named(concat("int", 8 * type.bytes));
    if (type.format) return type;
  }
  throw Error("its elements are of the type ", quoted_text(descr),
              rest.starts_with('c')   ? " (complex)"
              : rest.starts_with('O') ? " (Python objects)"
                                      : "",
              "; save float16, float32, float64 or integers");
}

}  // namespace

Array read_npy(const InputFile& file) {
  const std::uint64_t version = file.number_at(kNpyMagic.size(), 1);
  if (version < 1 || version > 3) throw Error("version ", version, " of .npy is not 1, 2 or 3");
  const std::size_t length_bytes = version == 1 ? 2 : 4;
  const std::uint64_t header_start = kNpyMagic.size() + 2 + length_bytes;
  const std::uint64_t length = file.number_at(header_start - length_bytes, length_bytes);
  if (length > kLongestNpyHeader) throw Error("a header of ", length, " bytes is too long");
  const std::string text = file.bytes_at(header_start, length);
  if (text.size() < length) throw Error("the file ends inside its header");

  const NpyHeader header = NpyHeaderParser(text).parse();
  if (!header.descr || !header.fortran_order || !header.shape) {
    throw Error("the header lacks descr, fortran_order or shape");
  }
  const NpyType type = npy_type(*header.descr);
  Shape stored = *header.shape;
  if (*header.fortran_order) std::ranges::reverse(stored);
  const std::uint64_t data_start = header_start + length;
  Array array = file.array_at(data_start, stored, type.format, type.bytes, type.big_endian);
  if (const std::uint64_t extra = file.size() - data_start - array.size() * type.bytes) {
    throw Error(extra, " bytes follow the array; save one array in a file");
  }
  if (*header.fortran_order) {
    std::ranges::reverse(array.shape);
    std::ranges::reverse(array.strides);
  }
  return array;
}

std::optional<char> numpy_kind(const Format& format) {
  const int bits = 8 * code_bytes(format);
  if (format == find_format(concat("fp", bits))) return 'f';
  if (format == find_format(concat("int", bits))) return 'i';
  return std::nullopt;
}

void write_npy(const Array& array, OutputFile& output) {
  const char kind = array.format ? numpy_kind(*array.format).value_or('u') : 'u';
  const char order = array.item_bytes == 1                     ? '|'
                     : std::endian::native == std::endian::big ? '>'
                                                               : '<';
  std::string header =
      concat("{'descr': '", order, kind, array.item_bytes, "', 'fortran_order': False, 'shape': (",
             indices_text(array.shape), array.shape.size() == 1 ? ",), }" : "), }");
  // The data starts at a multiple of 64 bytes.
  const std::size_t before_header = kNpyMagic.size() + 4;
  header.append(63 - (before_header + header.size()) % 64, ' ').push_back('\n');
  output.write(concat(kNpyMagic, '\1', '\0', static_cast<char>(header.size() & 255),
                      static_cast<char>(header.size() >> 8), header));
  output.write({array.data, array.size() * array.item_bytes});
}

}  // namespace mmalab
