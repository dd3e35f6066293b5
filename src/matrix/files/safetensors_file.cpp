#include "matrix/files/safetensors_file.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <nlohmann/json.hpp>

#include "matrix/files/containers.h"

namespace mmalab {
namespace {

using Json = nlohmann::json;

// The limit of the format's own library.
constexpr std::uint64_t kLongestTensorHeader = 100'000'000;

struct TensorType {
  std::string_view format;  // empty for raw codes
  int bits;
};

constexpr std::array<Named<TensorType>, 19> kTensorTypes{{
    {"f64", {"fp64", 64}},
    {"f32", {"fp32", 32}},
    {"f16", {"fp16", 16}},
    {"bf16", {"bf16", 16}},
    {"f8_e4m3", {"e4m3", 8}},
    {"f8_e5m2", {"e5m2", 8}},
    {"f8_e4m3fnuz", {"e4m3fnuz", 8}},
    {"f8_e5m2fnuz", {"e5m2fnuz", 8}},
    {"f8_e8m0", {"ue8m0", 8}},
    {"f4", {"e2m1", 4}},
    {"i64", {"int64", 64}},
    {"i32", {"int32", 32}},
    {"i16", {"int16", 16}},
    {"i8", {"int8", 8}},
    {"bool", {"int8", 8}},
    {"u64", {"", 64}},
    {"u32", {"", 32}},
    {"u16", {"", 16}},
    {"u8", {"", 8}},
}};

Json parse_tensor_header(const std::string& text) {
  // A tensor's lengths lie three levels down. Deeper nesting would only take memory.
  if (int depth = 0; std::ranges::any_of(text, [&](char c) {
        return (depth += (c == '[' || c == '{') - (c == ']' || c == '}')) > 1000;
      })) {
    throw Error("the header is nested too deeply");
  }
  Json header = Json::parse(text, nullptr, false);
  if (!header.is_object()) throw Error("the header is not a JSON object");
  header.erase("__metadata__");
  return header;
}

Json header_of(const InputFile& file) {
  const std::uint64_t length = file.number_at(0, 8);
  if (length > kLongestTensorHeader) throw Error("a header of ", length, " bytes is too long");
  if (length > file.size() - 8) throw Error("the file ends inside its header");
  return parse_tensor_header(file.bytes_at(8, length));
}

std::vector<std::string> tensor_names(const Json& header) {
  std::vector<std::string> names;
  for (const auto& entry : header.items()) names.push_back(entry.key());
  return names;
}

// Nothing if no type of whole bytes has the format.
std::optional<std::string_view> tensor_type_of(const std::optional<Format>& format,
                                               int item_bytes) {
  for (const auto& [name, type] : kTensorTypes) {
    if (type.bits == 8 * item_bytes && find_format(type.format) == format) return name;
  }
  return std::nullopt;
}

Shape whole_numbers(const Json& entry, const char* key) {
  const auto list = entry.find(key);
  if (list == entry.end() || !list->is_array()) throw Error("it has no list ", key);
  Shape numbers;
  for (const Json& number : *list) {
    if (!number.is_number_unsigned()) throw Error("its ", key, " must hold whole numbers");
    numbers.push_back(number.get<std::size_t>());
  }
  return numbers;
}

Array read_tensor(const InputFile& file, std::uint64_t data_start, const Json& entry) {
  const auto dtype = entry.find("dtype");
  if (dtype == entry.end() || !dtype->is_string()) throw Error("it has no dtype");
  const TensorType type =
      at_place({"dtype"}, [&] { return value_in(kTensorTypes, dtype->get<std::string>()); });
  Shape shape = whole_numbers(entry, "shape");
  const Shape offsets = whole_numbers(entry, "data_offsets");
  const std::size_t bytes = checked_size(shape) * type.bits / 8;
  if (offsets.size() != 2 || offsets[1] < offsets[0] || offsets[1] - offsets[0] != bytes) {
    throw Error("its data_offsets do not span the ", bytes, " bytes of ", shape_text(shape));
  }
  const std::uint64_t start = data_start + std::min<std::uint64_t>(offsets[0], file.size());
  const auto format = find_format(type.format);
  if (type.bits >= 8) return file.array_at(start, shape, format, type.bits / 8, false);
  if (shape.empty() || shape.back() % 2 != 0) throw Error("F4 needs an even last axis");
  shape.back() /= 2;
  return unpacked_nibbles(file.array_at(start, shape, std::nullopt, 1, false), format);
}

}  // namespace

Array read_safetensors(const InputFile& file, const std::optional<std::string>& tensor) {
  const Json header = header_of(file);
  const std::string name = choose_name(tensor_names(header), tensor, file.name());
  Array array = at_place({"tensor " + quoted_text(name)},
                         [&] { return read_tensor(file, 8 + file.number_at(0, 8), header[name]); });
  if (tensor) array.name += ":" + *tensor;
  return array;
}

std::vector<std::string> safetensors_names(const InputFile& file) {
  return tensor_names(header_of(file));
}

bool safetensors_holds(const Format& format) {
  return tensor_type_of(format, code_bytes(format)).has_value();
}

void write_safetensors(const Array& array, OutputFile& output) {
  static_assert(std::endian::native == std::endian::little);
  std::string type(tensor_type_of(array.format, array.item_bytes).value_or(""));
  if (type.empty()) throw Error("safetensors has no type for the format of ", array.name);
  for (char& letter : type) letter = static_cast<char>(std::toupper(letter));
  const std::size_t bytes = array.size() * array.item_bytes;
  std::string header =
      Json{{"D", {{"dtype", type}, {"shape", array.shape}, {"data_offsets", {0, bytes}}}}}.dump();
  header.append(-header.size() % 8, ' ');
  const std::uint64_t length = header.size();
  output.write({reinterpret_cast<const char*>(&length), sizeof length});
  output.write(header);
  output.write({array.data, bytes});
}

}  // namespace mmalab
