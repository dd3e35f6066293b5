#include "matrix/files/npy_file.h"

#include <algorithm>
#include <array>
#include <bit>
#include <nlohmann/json.hpp>

namespace mmalab {
namespace {

constexpr std::size_t kLongestNpyHeader = 1 << 16;

struct NpyHeader {
  std::string descr;
  bool fortran_order = false;
  Shape shape;
};

// The header is a Python dict such as {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }.
std::string python_as_json(std::string_view python) {
  constexpr std::string_view kPython = "'()TFL";  // L ends Python 2's long integers
  constexpr std::string_view kJson = "\"[]tf ";
  std::string json;
  for (const char c : python) {
    if (c == ')' || c == '}') json.erase(json.find_last_not_of(", \t") + 1);
    const std::size_t index = kPython.find(c);
    json += index == std::string_view::npos ? c : kJson[index];
  }
  return json;
}

NpyHeader parse_npy_header(std::string_view text) {
  auto header = nlohmann::json::parse(python_as_json(text), nullptr, false);
  if (!header.is_object()) throw Error("the header is damaged: ", quoted_text(trim(text)));
  const auto& descr = header["descr"];
  const auto& fortran_order = header["fortran_order"];
  const auto& shape = header["shape"];
  if (descr.is_array()) throw Error("a structured array is not a matrix; save one of its fields");
  if (header.size() != 3 || !descr.is_string() || !fortran_order.is_boolean() ||
      !shape.is_array()) {
    throw Error("the header must have descr, fortran_order and shape, and no other key");
  }
  if (!std::ranges::all_of(shape, &nlohmann::json::is_number_unsigned)) {
    throw Error("the header is damaged: expected a length for each axis of its shape");
  }
  return {descr.get<std::string>(), fortran_order.get<bool>(), shape.get<Shape>()};
}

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
    // NumPy saves the types of ml_dtypes without their names: e5m2 as f1, and the others as V.
    if (rest[0] == 'u' || rest[0] == 'V') return type;
    if (rest[0] == 'f')
      type.format = format_named(rest == "f1" ? "e5m2" : concat("fp", 8 * type.bytes));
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

  const NpyHeader header = parse_npy_header(text);
  const NpyType type = npy_type(header.descr);
  Shape stored = header.shape;
  if (header.fortran_order) std::ranges::reverse(stored);
  const std::uint64_t data_start = header_start + length;
  Array array = file.array_at(data_start, stored, type.format, type.bytes, type.big_endian);
  if (const std::uint64_t extra = file.size() - data_start - array.size() * type.bytes) {
    throw Error(extra, " bytes follow the array; save one array in a file");
  }
  const std::string_view bytes(array.data, array.size());
  if (header.descr.ends_with("V1") &&
      std::ranges::all_of(bytes, [](char byte) { return (byte & 0xf0) == 0; }) &&
      bytes.find_first_not_of('\0') != std::string_view::npos) {
    array.notes.push_back(
        file.name() +
        ": NumPy has not kept its type, which may have 4 bits. Each byte is read as a code of the "
        "unit's format, so int4's -1 is 15 in int8; save astype('int8') or astype('float32') to "
        "keep the values");
  }
  if (header.fortran_order) {
    std::ranges::reverse(array.shape);
    std::ranges::reverse(array.strides);
  }
  return array;
}

std::optional<char> numpy_kind(const Format& format) {
  static const std::array kFormats{
      format_named("fp32"),  format_named("fp16"),  format_named("fp64"), format_named("int8"),
      format_named("int16"), format_named("int32"), format_named("int64")};
  if (std::ranges::count(kFormats, format) > 0) return format.is_integer() ? 'i' : 'f';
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
