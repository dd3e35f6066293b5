// What products derive from an operand that never changes: conversions, words, packed strips.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <typeindex>
#include <utility>
#include <vector>

#include "matrix/arrays/array.h"

namespace mmalab {

// All views of the operand share one, and so may threads. A slot holds only its latest entry, so
// that a sweep over many units takes no more memory than one unit does.
class Keep {
 public:
  // The type of an entry, and numbers that tell the view.
  using Slot = std::pair<std::type_index, std::vector<std::ptrdiff_t>>;

  std::shared_ptr<void> find(const Slot& slot);
  void put(const Slot& slot, std::shared_ptr<void> entry);

 private:
  std::mutex mutex_;
  std::map<Slot, std::shared_ptr<void>> entries_;
};

// Equal for two views of the same elements in the same order.
std::vector<std::ptrdiff_t> view_numbers(const Array& array);
std::vector<std::ptrdiff_t> view_numbers(const Matrix& matrix);

// What make() returns, which depends on the Array or Matrix and on `key` alone. If the source has a
// Keep, the result of the last call with an equal key and the same `variant` serves again. The
// result must not refer to that Keep.
template <typename Source, typename Key, typename Make>
auto derived(const Source& source, const Key& key, const Make& make, std::ptrdiff_t variant = 0) {
  using Value = decltype(make());
  struct Entry {
    Key key;
    Value value;
  };
  const auto made = [&] { return std::shared_ptr<Entry>(new Entry{key, make()}); };
  std::shared_ptr<Entry> entry;
  if (source.keep) {
    Keep::Slot slot{typeid(Entry), view_numbers(source)};
    slot.second.push_back(variant);
    entry = std::static_pointer_cast<Entry>(source.keep->find(slot));
    if (!entry || entry->key != key) source.keep->put(slot, entry = made());
  } else {
    entry = made();
  }
  return std::shared_ptr<Value>(entry, &entry->value);
}

// For a result of derived(): with a Keep of its own if its source has one.
template <typename Result, typename Source>
Result kept_like(const Source& source, Result result) {
  result.keep = source.keep ? std::make_shared<Keep>() : nullptr;
  return result;
}

}  // namespace mmalab
