#include "matrix/files/matrix_path.h"

#include <algorithm>
#include <filesystem>

#include "matrix/files/containers.h"

namespace mmalab {
namespace {

std::string checkpoint_in(const std::string& path) {
  std::error_code problem;
  for (const char* name : {"model.safetensors.index.json", "model.safetensors"}) {
    if (const auto file = std::filesystem::path(path) / name; exists(file, problem))
      return file.string();
  }
  return path;
}

// Narrows one axis of the array, or removes it. Returns whether it is still there.
bool slice_axis(Array& array, std::size_t axis, std::string_view text) {
  const auto length = static_cast<std::int64_t>(array.shape[axis]);
  const auto parts = split(text, ':');
  const auto number = [&](std::size_t i, std::int64_t usual) {
    if (i >= parts.size() || (parts.size() > 1 && trim(parts[i]).empty())) return usual;
    const auto value = parse_integer(trim(parts[i]));
    if (!value || parts.size() > 3 || (i == 2 && *value < 1)) {
      throw Error(quoted_text(text),
                  " is not an index, or START:STOP with perhaps a positive :STEP");
    }
    return *value < 0 ? *value + length : *value;
  };
  if (parts.size() == 1) {
    const std::int64_t index = number(0, 0);
    if (index < 0 || index >= length) {
      throw Error("axis ", axis, " has ", length, " elements, and no index ", trim(text));
    }
    array.data += index * array.strides[axis];
    array.shape.erase(array.shape.begin() + axis);
    array.strides.erase(array.strides.begin() + axis);
    return false;
  }
  const std::int64_t start = std::clamp<std::int64_t>(number(0, 0), 0, length);
  const std::int64_t stop = std::clamp(number(1, length), start, length);
  const std::int64_t step = std::min(number(2, 1), length + 1);
  array.data += start * array.strides[axis];
  array.shape[axis] = (stop - start + step - 1) / step;
  array.strides[axis] *= step;
  return true;
}

}  // namespace

MatrixPath split_matrix_path(const std::string& path) {
  std::error_code problem;
  const auto is_there = [&](const std::string& file) {
    return file == "-" || std::filesystem::exists(file, problem);
  };
  if (is_there(path)) return {path};
  const std::size_t bracket = path.ends_with(']') ? path.rfind('[') : std::string::npos;
  MatrixPath parts{path.substr(0, bracket), std::nullopt,
                   bracket == std::string::npos ? "" : path.substr(bracket)};
  if (is_there(parts.file)) return parts;
  // Where no file is there, the message should still name the one that was meant.
  std::size_t colon = parts.file.find(':', parts.file.rfind('/') + 1);
  for (std::size_t at = parts.file.find(':'); at != std::string::npos;
       at = parts.file.find(':', at + 1)) {
    if (is_there(parts.file.substr(0, at))) colon = at;
  }
  if (colon == std::string::npos) return parts;
  parts = {checkpoint_in(parts.file.substr(0, colon)), parts.file.substr(colon + 1), parts.slice};
  const std::string whole = path.substr(colon + 1);
  if (!parts.slice.empty() && std::ranges::count(names_in_container(parts.file), whole) > 0) {
    return {parts.file, whole};
  }
  return parts;
}

Array sliced(const Array& array, std::string_view slice) {
  Array view = array;
  view.name += slice;
  at_place({view.name}, [&] {
    const auto texts = split(slice.substr(1, slice.size() - 2), ',');
    if (texts.size() > array.shape.size())
      throw Error("the array is only ", shape_text(array.shape));
    std::size_t axis = 0;
    for (const std::string_view text : texts) axis += slice_axis(view, axis, text) ? 1 : 0;
  });
  return in_c_order(view);
}

}  // namespace mmalab
