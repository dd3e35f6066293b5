// The shape that the exponent tree and the adder tree share.
#pragma once

#include "sc/signals/module.h"

namespace mmalab::sc {

// A balanced tree of two-input nodes, level1.node0 and so on, of depth ceil(log2(leaves)). Each
// level pairs neighbours, and passes an odd one up as it is.
template <typename T>
class Tree : public Module {
 protected:
  using Module::Module;

  // `make_node(name, x_width, y_width)` gives a module with x_i, y_i and result(). Returns the
  // root.
  template <typename MakeNode>
  Source<T> reduce(std::vector<Source<T>> level, const MakeNode& make_node) {
    for (int depth = 1; level.size() > 1; ++depth) {
      std::vector<Source<T>> next;
      generate("level" + std::to_string(depth), [&] {
        for (std::size_t i = 0; i + 1 < level.size(); i += 2) {
          auto& node =
              make_node("node" + std::to_string(i / 2), level[i].width, level[i + 1].width);
          node.x_i(level[i]);
          node.y_i(level[i + 1]);
          next.emplace_back(node.result());
        }
      });
      if (level.size() % 2 != 0) next.push_back(level.back());
      level = std::move(next);
    }
    return level.front();
  }
};

}  // namespace mmalab::sc
