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
  nlohmann::json json;
  try {
    json = nlohmann::json::parse(index.bytes_at(0, index.size()), is_shallow);
  } catch (const nlohmann::json::exception& error) {
    const std::string_view cause = error.what();  // after its number, in brackets
    throw Error("this is not a shard index, since it is not valid JSON: ",
                quoted_text(trim(cause.substr(cause.find(']') + 1))));
  }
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

}  // namespace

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
