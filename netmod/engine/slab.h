// Owns objects at stable addresses, and reuses their memory. Each has an id that is safe to put on
// the wire: a stale or invented one finds nothing.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace candor::engine {

// T has a member `uint64_t id`.
template <typename T>
class Slab {
 public:
  T& make() {
    if (free_ == nullptr) [[unlikely]]
      grow();
    Slot& taken = *std::exchange(free_, free_->next_free);
    T& object = taken.object.emplace();
    object.id = taken.next_id;
    return object;
  }

  void drop(T& object) {
    Slot& freed = slot(object.id);
    freed.object.reset();
    freed.next_id += next_generation;
    freed.next_free = std::exchange(free_, &freed);
  }

  T* find(uint64_t id) {
    if (index_of(id) >= blocks_.size() * block_size) return nullptr;
    std::optional<T>& found = slot(id).object;
    return found && found->id == id ? &*found : nullptr;
  }

  // Looks at every slot, so it is not for the path of a message.
  template <typename Predicate>
  bool any_of(Predicate predicate) {
    for (uint64_t index = 0; index < blocks_.size() * block_size; ++index) {
      if (auto& object = slot(index).object; object && predicate(*object)) return true;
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

  struct Slot {
    std::optional<T> object;
    uint64_t next_id = 0;
    Slot* next_free = nullptr;
  };

  static uint64_t index_of(uint64_t id) { return id % next_generation; }
  Slot& slot(uint64_t id) { return blocks_[index_of(id) / block_size][id % block_size]; }

  [[gnu::noinline]] void grow() {
    blocks_.push_back(std::make_unique<Slot[]>(block_size));
    const uint64_t end = blocks_.size() * block_size;
    for (uint64_t id = end; id-- > end - block_size;) {
      slot(id).next_id = id;
      slot(id).next_free = std::exchange(free_, &slot(id));
    }
  }

  std::vector<std::unique_ptr<Slot[]>> blocks_;
  Slot* free_ = nullptr;
};

}  // namespace candor::engine
