#include "vectors/files/vector_files.h"

#include <algorithm>
#include <set>

#include "vectors/files/khattak_mikaitis.h"
#include "vectors/files/vec_file.h"

namespace mmalab {
namespace {

// `visited` keeps a loop of symbolic links from being followed for ever.
void collect_vector_files(const std::filesystem::path& folder,
                          std::set<std::filesystem::path>& visited,
                          std::vector<std::string>& files) {
  if (!visited.insert(std::filesystem::canonical(folder)).second) return;
  std::set<std::filesystem::path> entries;
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    entries.insert(entry.path());
  for (const std::filesystem::path& entry : entries) {
    if (entry.filename().string().starts_with('.')) continue;
    if (std::filesystem::is_directory(entry)) {
      collect_vector_files(entry, visited, files);
    } else if (lower_case(entry.extension().string()) == ".vec" ||
               is_khattak_mikaitis_result(entry)) {
      files.push_back(entry.string());
    }
  }
}

}  // namespace

std::vector<std::string> find_vector_files(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    try {
      if (path != "-" && !std::filesystem::exists(path)) {
        throw Error(path, ": no such file or folder");
      }
      if (path == "-" || !std::filesystem::is_directory(path)) {
        files.push_back(path);
        continue;
      }
      const std::size_t before = files.size();
      std::set<std::filesystem::path> visited;
      collect_vector_files(path, visited, files);
      if (files.size() == before) {
        throw Error(path, ": no vectors: the folder has no .vec file and no d_<GPU>_<format>.txt");
      }
    } catch (const std::filesystem::filesystem_error& error) {
      throw Error(error.path1().string(), ": cannot read: ", error.code().message());
    }
  }
  return files;
}

std::unique_ptr<VectorSource> open_vector_file(const std::string& file) {
  if (is_khattak_mikaitis_result(file)) return open_khattak_mikaitis(file);
  return std::make_unique<VecReader>(file);
}

}  // namespace mmalab
