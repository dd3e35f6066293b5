// A library of standard cells: mapping to it with Yosys, and timing the result with OpenSTA.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace mmalab::rtl {

// The name of Debian's open library, which stands for its file.
inline constexpr std::string_view kOpenLibrary = "osu018";

class CellLibrary {
 public:
  // Throws Error unless `name` is kOpenLibrary or a Liberty file whose cells have an area.
  explicit CellLibrary(const std::string& name);

  const std::string& name() const { return name_; }
  // Changes with anything that would change a result.
  const std::string& identity() const { return identity_; }
  // Whether it has tables of delays, and OpenSTA is there to read them.
  bool can_time() const { return can_time_; }

  // Yosys's commands that map a design of gates, and add its area to report.txt.
  std::string mapping_commands() const;
  // What those commands read.
  void write_files(const std::filesystem::path& folder) const;
  // The longest path of gates.v in that folder, between ports and flip-flops, in nanoseconds.
  // Nothing if a cell of it is not the library's.
  std::optional<double> delay_of(const std::string& top, const std::filesystem::path& folder) const;

 private:
  std::string name_;
  std::string text_;
  std::string identity_;
  bool has_tables_ = false;
  bool can_time_ = false;
};

}  // namespace mmalab::rtl
