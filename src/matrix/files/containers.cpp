#include "matrix/files/containers.h"

#include <zip.h>
#include <zlib.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "matrix/files/safetensors_file.h"

namespace mmalab {
namespace {

constexpr std::size_t kLargestShardIndex = 100'000'000;

using ZipArchive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

ZipArchive open_zip(const InputFile& file) {
  int problem = 0;
  ZipArchive archive(zip_open(file.path().c_str(), ZIP_RDONLY, &problem), zip_discard);
  if (!archive) throw Error("this zip archive is damaged or cut short");
  return archive;
}

std::vector<std::string> npz_names(zip_t* archive) {
  constexpr std::string_view kSuffix = ".npy";
  std::vector<std::string> names;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); ++i) {
    const char* entry = zip_get_name(archive, i, 0);
    const std::string_view name = entry != nullptr ? entry : "";
    if (name.ends_with("data.pkl")) throw Error("this is ", kTorchAdvice);
    if (name.ends_with(kSuffix)) names.emplace_back(name.substr(0, name.size() - kSuffix.size()));
  }
  if (names.empty()) {
    throw Error(
        "this is a zip archive without .npy files, such as .xlsx; save the matrix as .npy or CSV");
  }
  return names;
}

std::map<std::string, std::string> weight_map(const InputFile& index) {
  if (index.size() > kLargestShardIndex) throw Error("it is too large for a shard index");
  // An index is two levels deep. Deeper values would only take memory.
  const auto is_shallow = [](int depth, auto, const auto&) { return depth <= 2; };
  const auto json = nlohmann::json::parse(index.bytes_at(0, index.size()), is_shallow, false);
  const auto entries = json.find("weight_map");
  if (entries == json.end() || !entries->is_object()) {
    throw Error("this is not a shard index, which is a JSON object with a weight_map");
  }
  std::map<std::string, std::string> shards;
  for (const auto& [name, shard] : entries->items()) {
    if (!shard.is_string())
      throw Error("the shard of ", quoted_text(name), " is not a file's name");
    shards[name] = shard.get<std::string>();
  }
  return shards;
}

std::vector<std::string> keys_of(const std::map<std::string, std::string>& shards) {
  std::vector<std::string> names;
  names.reserve(shards.size());
  for (const auto& entry : shards) names.push_back(entry.first);
  return names;
}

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

Container container_of(const InputFile& file) {
  const std::string start = file.bytes_at(0, 16);
  // The header's length comes first, and can look like any signature.
  if (start.size() > 8 && start.compare(6, 3, std::string_view("\0\0{", 3)) == 0)
    return Container::kSafetensors;
  if (start.starts_with("PK\3\4")) return Container::kZip;
  if (start.starts_with("\x1f\x8b")) return Container::kGzip;
  return lower_case(file.name()).ends_with(".json") && start.find('{') != std::string::npos
             ? Container::kShardIndex
             : Container::kNone;
}

std::vector<std::string> names_in_container(const std::string& path) {
  std::error_code problem;
  if (!std::filesystem::is_regular_file(path, problem)) return {};  // a pipe can be read only once
  const InputFile file(path);
  return at_place({file.name()}, [&]() -> std::vector<std::string> {
    switch (container_of(file)) {
      case Container::kSafetensors:
        return safetensors_names(file);
      case Container::kShardIndex:
        return keys_of(weight_map(file));
      case Container::kZip:
        return npz_names(open_zip(file).get());
      default:
        return {};
    }
  });
}

std::string choose_name(const std::vector<std::string>& names,
                        const std::optional<std::string>& name, const std::string& path) {
  constexpr std::size_t kMostShown = 12;
  if (names.empty()) throw Error("it holds no tensor");
  if (name ? std::ranges::count(names, *name) > 0 : names.size() == 1)
    return name.value_or(names.front());
  // A checkpoint has thousands, so those that look like the one asked for come first.
  std::vector<std::string> shown = names;
  std::stable_partition(shown.begin(), shown.end(), [&](const std::string& other) {
    return name && other.find(*name) != std::string::npos;
  });
  shown.resize(std::min(shown.size(), kMostShown));
  for (std::string& other : shown) other = quoted_text(other);
  const std::string list =
      concat("it holds ", join(shown),
             names.size() > kMostShown ? concat(" and ", names.size() - kMostShown, " more") : "");
  if (name) throw Error("no tensor ", quoted_text(*name), "; ", list);
  throw Error(list, "; name one, as in ", path, ":NAME");
}

InputFile npz_member(const InputFile& file, const std::optional<std::string>& name) {
  const ZipArchive archive = open_zip(file);
  const std::string entry = choose_name(npz_names(archive.get()), name, file.name()) + ".npy";
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(
      zip_fopen(archive.get(), entry.c_str(), 0), zip_fclose);
  if (!member) throw Error("cannot unpack ", quoted_text(entry), ": ", zip_strerror(archive.get()));
  return {name ? concat(file.name(), ":", *name) : file.name(), [&](std::span<char> chunk) {
            const zip_int64_t count = zip_fread(member.get(), chunk.data(), chunk.size());
            if (count < 0)
              throw Error("cannot unpack ", quoted_text(entry), ": ",
                          zip_file_strerror(member.get()));
            return static_cast<std::size_t>(count);
          }};
}

InputFile gunzipped(const InputFile& file) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> stream(gzopen(file.path().c_str(), "rbe"),
                                                             gzclose);
  if (!stream) throw Error("cannot open it again to unpack it");
  return {file.name(), [&](std::span<char> chunk) {
            const int count =
                gzread(stream.get(), chunk.data(), static_cast<unsigned>(chunk.size()));
            int problem = Z_OK;
            gzerror(stream.get(), &problem);
            if (count < 0 || problem != Z_OK) throw Error("this gzip file is damaged or cut short");
            return static_cast<std::size_t>(count);
          }};
}

std::pair<std::string, std::string> shard_of(const InputFile& index,
                                             const std::optional<std::string>& name) {
  const auto shards = weight_map(index);
  const std::string tensor = choose_name(keys_of(shards), name, index.name());
  const std::string& shard = shards.at(tensor);
  if (shard.find('/') != std::string::npos) {
    throw Error("the shard ", quoted_text(shard), " is not a file in the index's own folder");
  }
  return {(std::filesystem::path(index.name()).parent_path() / shard).string(), tensor};
}

}  // namespace mmalab
