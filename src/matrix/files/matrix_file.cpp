#include "matrix/files/matrix_file.h"

#include <algorithm>

#include "matrix/files/containers.h"
#include "matrix/files/csv_file.h"
#include "matrix/files/hex_file.h"
#include "matrix/files/matrix_market.h"
#include "matrix/files/matrix_path.h"
#include "matrix/files/npy_file.h"
#include "matrix/files/printout.h"
#include "matrix/files/safetensors_file.h"
#include "support/float_environment.h"

namespace mmalab {
namespace {

constexpr std::array<Named<std::string_view>, 6> kForeignSignatures{{
    {"\x80\x02\x8a\x0a", kTorchAdvice},
    {"GGUF",
     "a GGUF file; read the tensor with Python's gguf package, and keep gguf.dequantize's result "
     "with numpy.save"},
    {"MATLAB 5", "a MATLAB file; convert it with numpy.save('A.npy', scipy.io.loadmat(FILE)['A'])"},
    {"MATLAB 7",
     "a MATLAB file; save it there with -v7 and convert it with scipy.io.loadmat, or save it as "
     "CSV with 17 digits"},
    {"\x89HDF", "an HDF5 file; save the matrix as .npy"},
    {"version https://git-lfs", "a Git LFS pointer; fetch the file with `git lfs pull`"},
}};

std::string extension_of(const std::string& path) {
  return lower_case(std::filesystem::path(path).extension().string());
}

// In any encoding: UTF-16 only puts zeros between the letters.
bool mentions_matrix_market(const InputFile& file) {
  constexpr std::size_t kLongestComments = 1 << 16;
  std::string start = file.bytes_at(0, kLongestComments);
  std::erase(start, '\0');
  std::ranges::replace(start, '\r', '\n');
  start.erase(0, start.find('%'));
  return std::ranges::any_of(split(start, '\n'), has_matrix_market_banner);
}

// Bare hex may pass for decimal numbers, or for titles.
Array read_table(const InputFile& file, const TextReading& reading) {
  if (!looks_like_hex(file)) return read_csv(file, reading);
  const std::string advice =
      concat("if it is hex codes, as for $readmemh, write ", file.name(), ":hex");
  try {
    Array array = read_csv(file, reading);
    array.notes.push_back(concat(file.name(), ": read as decimal numbers; ", advice));
    return array;
  } catch (const Error& error) {
    throw Error(error.what(), "; ", advice);
  }
}

Array read_text(const InputFile& file, const std::string& extension,
                const std::optional<std::string>& choices) {
  const TextReading reading =
      choices ? at_place({file.name()}, [&] { return parse_text_reading(*choices); })
              : TextReading();
  if (reading.is_hex) return read_hex(file);
  const bool is_market = extension == ".mtx" || extension == ".mm" || mentions_matrix_market(file);
  const auto array = is_market ? read_matrix_market(file) : read_printout(file);
  if (array && choices) throw Error(file.name(), ": only a table has a header or an index");
  return array ? *array : read_table(file, reading);
}

bool is_text_output(const std::string& path) {
  const std::string extension = extension_of(path);
  for (const char* other : {".gz", ".mtx", ".npz", ".pt", ".mat", ".tsv", ".txt"}) {
    if (extension == other)
      throw Error(path, ": results are written as .npy, .safetensors or .csv");
  }
  return path == "-" || extension == ".csv";
}

// `extension` is that of the file before any packing.
Array read_plain(const InputFile& file, const std::string& extension,
                 const std::optional<std::string>& name) {
  const auto binary = at_place({file.name()}, [&]() -> std::optional<Array> {
    const std::string start = file.bytes_at(0, 256);
    if (start.empty()) throw Error("the file is empty");
    const Container container = container_of(file);
    if (container == Container::kSafetensors) return read_safetensors(file, name);
    if (container != Container::kNone) throw Error("it holds another packed file; unpack it first");
    for (const auto& foreign : kForeignSignatures) {
      if (start.starts_with(foreign.name)) throw Error("this is ", foreign.value);
    }
    if ((extension == ".npy" && !start.starts_with(kNpyMagic)) || extension == ".safetensors" ||
        extension == ".npz") {
      throw Error("it does not start as a ", extension, " file does");
    }
    if (!start.starts_with(kNpyMagic)) return std::nullopt;
    if (name) throw Error("it holds no names; leave out ", quoted_text(":" + *name));
    return read_npy(file);
  });
  return binary ? *binary : read_text(file, extension, name);
}

Array read_unsliced(const MatrixPath& path) {
  const InputFile file(path.file);
  const auto unpack = [&](const auto& action) { return at_place({file.name()}, action); };
  switch (unpack([&] { return container_of(file); })) {
    case Container::kShardIndex: {
      const auto [shard, tensor] = unpack([&] { return shard_of(file, path.name); });
      return read_plain(InputFile(shard), ".safetensors", tensor);
    }
    case Container::kZip:
      return read_plain(unpack([&] { return npz_member(file, path.name); }), ".npy", std::nullopt);
    case Container::kGzip:
      return read_plain(unpack([&] { return gunzipped(file); }),
                        extension_of(std::filesystem::path(path.file).stem().string()), path.name);
    default:
      return read_plain(file, extension_of(path.file), path.name);
  }
}

}  // namespace

Array read_matrix_file(const std::string& path) {
  const DefaultFloatEnvironment environment;
  const MatrixPath parts = split_matrix_path(path);
  if (parts.slice.empty()) return read_unsliced(parts);
  const MappedReading only_the_slice;
  const Array whole = read_unsliced(parts);
  require_whole(whole);
  return sliced(whole, parts.slice);
}

MatrixOutput::MatrixOutput(const std::string& path)
    : is_text_(is_text_output(path)),
      is_safetensors_(extension_of(path) == ".safetensors"),
      file_(path) {}

bool MatrixOutput::holds(const Format& format) const {
  return is_safetensors_ ? safetensors_holds(format) : numpy_kind(format).has_value();
}

void MatrixOutput::require_fit(const Shape& shape) const {
  if (is_text_ && shape.size() > 2) {
    throw Error("CSV holds one matrix, not ", shape_text(shape), "; write a .npy file");
  }
}

void MatrixOutput::commit(const Array& array) {
  require_fit(array.shape);
  (is_text_ ? write_csv : is_safetensors_ ? write_safetensors : write_npy)(array, file_);
  file_.commit();
}

}  // namespace mmalab
