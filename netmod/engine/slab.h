// Owns objects at stable addresses, and reuses their memory. Each has an id that is safe to put on
// the wire: a stale or invented one finds nothing.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace candor::engine {

// T has a member `uint64_t id`.
template <typename T>
class Slab {
 public:
  T& make() {
    if (free_.empty()) [[unlikely]]
      grow();
    const uint64_t id = free_.back();
    free_.pop_back();
    T& object = slot(id).emplace();
    object.id = id;
    return object;
  }

  void drop(T& object) {
    const uint64_t id = object.id;
    slot(id).reset();
    free_.push_back(id + next_generation);
  }

  T* find(uint64_t id) {
    if (index_of(id) >= blocks_.size() * block_size) return nullptr;
    std::optional<T>& found = slot(id);
    return found && found->id == id ? &*found : nullptr;
  }

  // Looks at every slot, so it is not for the path of a message.
  template <typename Predicate>
  bool any_of(Predicate predicate) {
    for (uint64_t index = 0; index < blocks_.size() * block_size; ++index) {
      if (slot(index) && predicate(*slot(index))) return true;
    }
    return false;
  }

  // Likewise. `visit` may make and drop objects.
  template <typename Visit>
  void for_each(Visit visit) {
    any_of([&](T& object) {
      visit(object);
      return false;
    });
  }

 private:
  static constexpr uint64_t block_size = 64;
  static constexpr uint64_t next_generation = uint64_t{1} << 32;

  static uint64_t index_of(uint64_t id) { return id % next_generation; }
  std::optional<T>& slot(uint64_t id) {
    return blocks_[index_of(id) / block_size][id % block_size];
  }

  void grow() {
    blocks_.push_back(std::make_unique<std::optional<T>[]>(block_size));
    const uint64_t end = blocks_.size() * block_size;
    for (uint64_t i = 1; i <= block_size; ++i) free_.push_back(end - i);
  }

  std::vector<std::unique_ptr<std::optional<T>[]>> blocks_;
  std::vector<uint64_t> free_;
};

}  // namespace candor::engine
