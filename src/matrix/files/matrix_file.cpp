#include "matrix/files/matrix_file.h"

#include <algorithm>

#include "matrix/files/csv_file.h"
#include "matrix/files/matrix_market.h"
#include "matrix/files/npy_file.h"
#include "matrix/files/printout.h"
#include "matrix/files/safetensors_file.h"
#include "support/float_environment.h"

namespace mmalab {
namespace {

constexpr std::array<Named<std::string_view>, 6> kForeignSignatures{{
    {"PK\3\4", "a zip archive (.npz, .pt or .xlsx); save the matrix as .npy, safetensors or CSV"},
    {"\x1f\x8b", "compressed with gzip; unpack it first"},
    {"MATLAB 5", "a MATLAB file; save the matrix as CSV, with 17 digits"},
    {"MATLAB 7", "a MATLAB file; save the matrix as CSV, with 17 digits"},
    {"\x89HDF", "an HDF5 file; save the matrix as .npy"},
    {"version https://git-lfs", "a Git LFS pointer; fetch the file with `git lfs pull`"},
}};

std::string extension_of(const std::string& path) {
  return lower_case(std::filesystem::path(path).extension().string());
}

// The path, and the tensor that follows it after a colon.
std::pair<std::string, std::optional<std::string>> split_tensor_name(const std::string& path) {
  constexpr std::string_view kMark = ".safetensors:";
  const std::size_t mark = lower_case(path).find(kMark);
  std::error_code problem;
  if (mark == std::string::npos || std::filesystem::exists(path, problem)) return {path, {}};
  return {path.substr(0, mark + kMark.size() - 1), path.substr(mark + kMark.size())};
}

// In any encoding: UTF-16 only puts zeros between the letters.
bool mentions_matrix_market(std::string start) {
  std::erase(start, '\0');
  const std::size_t percent = start.find('%');
  return percent != std::string::npos && has_matrix_market_banner(start.substr(percent));
}

bool is_text_output(const std::string& path) {
  const std::string extension = extension_of(path);
  for (const char* other : {".safetensors", ".mtx", ".npz", ".pt", ".mat", ".tsv", ".txt"}) {
    if (extension == other) throw Error(path, ": results are written as .npy or .csv");
  }
  return path == "-" || extension == ".csv";
}

}  // namespace

Array read_matrix_file(const std::string& path) {
  const DefaultFloatEnvironment environment;
  const auto parts = split_tensor_name(path);
  const InputFile file(parts.first);
  const std::string extension = extension_of(parts.first);
  std::string start;
  const auto binary = at_place({file.name()}, [&]() -> std::optional<Array> {
    start = file.bytes_at(0, 256);
    if (start.empty()) throw Error("the file is empty");
    if (start.starts_with(kNpyMagic) && !parts.second) return read_npy(file);
    // The header's length comes first, and can look like any signature.
    if (start.size() > 8 && start.compare(6, 3, std::string_view("\0\0{", 3)) == 0) {
      return read_safetensors(file, parts.second);
    }
    for (const auto& foreign : kForeignSignatures) {
      if (start.starts_with(foreign.name)) throw Error("this is ", foreign.value);
    }
    if (extension == ".npy" || extension == ".safetensors") {
      throw Error("it does not start as a ", extension, " file does");
    }
    return std::nullopt;
  });
  if (binary) return *binary;
  const bool is_market = extension == ".mtx" || extension == ".mm" || mentions_matrix_market(start);
  if (is_market) return read_matrix_market(file);
  const auto printed = read_printout(file);
  return printed ? *printed : read_csv(file);
}

MatrixOutput::MatrixOutput(const std::string& path) : is_text_(is_text_output(path)), file_(path) {}

void MatrixOutput::require_fit(const Shape& shape) const {
  if (is_text_ && shape.size() > 2) {
    throw Error("CSV holds one matrix, not ", shape_text(shape), "; write a .npy file");
  }
}

void MatrixOutput::commit(const Array& array) {
  require_fit(array.shape);
  (is_text_ ? write_csv : write_npy)(array, file_);
  file_.commit();
}

}  // namespace mmalab
