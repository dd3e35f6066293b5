// Results of slow tools, kept by content.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "support/unfinished.h"

namespace mmalab::rtl {

// $MMALAB_CACHE, else $XDG_CACHE_HOME/mmalab, else ~/.cache/mmalab.
std::filesystem::path cache_root();

// 128 bits in hex. It guards against accidents, not against someone who can write to the cache.
std::string content_hash(std::string_view text);

// The file that belongs to `key`. If there is none, or it has been cut short, `build` makes it in
// an empty scratch folder and returns its name there. It then joins the cache in one step, so an
// interrupted build leaves no entry, and a second process that wants the same key waits for the
// first.
using CacheBuilder = std::function<std::string(const std::filesystem::path& scratch)>;
std::filesystem::path cached(const std::string& kind, std::string_view key,
                             const CacheBuilder& build);

using mmalab::ScratchFolder;

}  // namespace mmalab::rtl
