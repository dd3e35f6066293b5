#pragma once

#include "capture/instruction.h"
#include "support/output_file.h"
#include "vectors/files/vec_file.h"

namespace mmalab::capture {

// A row's line, ending in a comment.
inline std::string remarked_row(const RowFormats& formats, const Dot& dot, Code d,
                                const std::string& remark) {
  std::string text;
  append_row(text, formats, dot, d);
  text.pop_back();
  return concat(text, "  # ", remark, "\n");
}

// One set of a device's results, in a file that exists only if it gets a row.
class RowFile {
 public:
  RowFile(std::filesystem::path path, const SetHeader& header)
      : path_(std::move(path)), header_(header_line(header)) {}

  void write(const std::string& rows) {
    if (rows.empty()) return;
    if (!file_) {
      file_ = std::make_unique<OutputFile>(path_);
      file_->write(header_);
    }
    file_->write(rows);
  }

  // Without rows, it removes the file of an earlier run, which would pass for this one's.
  void commit() {
    if (file_) return file_->commit();
    std::filesystem::remove(path_);
  }

 private:
  std::filesystem::path path_;
  std::string header_;
  std::unique_ptr<OutputFile> file_;
};

}  // namespace mmalab::capture
