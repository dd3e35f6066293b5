// Files that hold other files or many arrays.
#pragma once

#include "matrix/files/input_file.h"

namespace mmalab {

inline constexpr std::string_view kTorchAdvice =
    "a PyTorch file; convert it with safetensors.torch.save_file({'A': torch.load(FILE)}, "
    "'A.safetensors')";

enum class Container { kNone, kSafetensors, kShardIndex, kZip, kGzip };
Container container_of(const InputFile& file);

// The arrays of a safetensors file, a shard index or an .npz; none for any other file.
std::vector<std::string> names_in_container(const std::string& path);
// The name, or the only one. Throws Error, with those that exist.
std::string choose_name(const std::vector<std::string>& names,
                        const std::optional<std::string>& name, const std::string& path);

// The .npy file in an .npz. Throws Error, with the way to convert it, for any other archive.
InputFile npz_member(const InputFile& file, const std::optional<std::string>& name);
InputFile gunzipped(const InputFile& file);
// The path of the shard that holds the tensor, and the tensor's name.
std::pair<std::string, std::string> shard_of(const InputFile& index,
                                             const std::optional<std::string>& name);

}  // namespace mmalab
