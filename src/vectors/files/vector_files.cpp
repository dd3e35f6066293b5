#include "vectors/files/vector_files.h"

#include <algorithm>
#include <set>
#include <utility>

#include "support/input_guard.h"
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

class StimulusSource : public VectorSource {
 public:
  explicit StimulusSource(const std::string& path) : path_(path) {
    const ExpendableInput stimulus(path);
    source_ = open_vector_file(path);
  }

  std::optional<SetHeader> next_set() override {
    if (has_unread_rows_) spare();
    has_unread_rows_ = true;
    return source_->next_set();
  }
  bool next_row(const RowFormats& formats, Row& row) override {
    has_unread_rows_ = source_->next_row(formats, row);
    if (has_unread_rows_ && row.d.match != Expected::Match::kAbsent) spare();
    return has_unread_rows_;
  }
  bool skip_row() final {
    spare();
    return source_->skip_row();
  }

 private:
  void spare() {
    if (!std::exchange(is_spared_, true)) note_input(path_);
  }

  std::string path_;
  std::unique_ptr<VectorSource> source_;
  bool has_unread_rows_ = false;
  bool is_spared_ = false;
};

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

std::unique_ptr<VectorSource> open_stimulus_file(const std::string& path) {
  return std::make_unique<StimulusSource>(path);
}

}  // namespace mmalab
