#include "matrix/files/matrix_file.h"

#include <algorithm>

#include "matrix/files/containers.h"
#include "matrix/files/csv_file.h"
#include "matrix/files/matrix_market.h"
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
bool mentions_matrix_market(std::string start) {
  std::erase(start, '\0');
  const std::size_t percent = start.find('%');
  return percent != std::string::npos && has_matrix_market_banner(start.substr(percent));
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
  std::string start;
  const auto binary = at_place({file.name()}, [&]() -> std::optional<Array> {
    start = file.bytes_at(0, 256);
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
    if (name) throw Error("it holds no names; leave out ", quoted_text(":" + *name));
    return start.starts_with(kNpyMagic) ? std::optional(read_npy(file)) : std::nullopt;
  });
  if (binary) return *binary;
  if (extension == ".mtx" || extension == ".mm" || mentions_matrix_market(start))
    return read_matrix_market(file);
  const auto printed = read_printout(file);
  return printed ? *printed : read_csv(file);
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
