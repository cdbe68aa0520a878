// Vectors whose rows may lie in a mapped file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace landfall::model {

/// Allocates from the heap, except that it can hand one vector rows that already exist.
template <class T>
class RowAllocator {
 public:
  using value_type = T;
  using propagate_on_container_move_assignment = std::true_type;
  using propagate_on_container_swap = std::true_type;

  RowAllocator() = default;
  explicit RowAllocator(T* lent) : lent_(lent) {}
  template <class Other>
  explicit RowAllocator(const RowAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) {
    return lent_ != nullptr ? lent_ : std::allocator<T>().allocate(count);
  }
  void deallocate(T* rows, std::size_t count) {
    if (rows != lent_) {
      std::allocator<T>().deallocate(rows, count);
    }
  }
  void construct(T* row) {
    if (lent_ == nullptr) {
      ::new (static_cast<void*>(row)) T();
    }
  }
  /// A copy owns its rows.
  RowAllocator select_on_container_copy_construction() const { return {}; }
  friend bool operator==(RowAllocator, RowAllocator) = default;

 private:
  T* lent_ = nullptr;
};

[[noreturn, gnu::cold]] void throw_no_such_row();

/// Rows of plain bytes can be lent. All others always come from the heap.
template <class T>
using RowVector = std::vector<
    T, std::conditional_t<std::is_trivially_copyable_v<T>, RowAllocator<T>, std::allocator<T>>>;

/// A table that may grow with a trace's events. Since the numbers that index it may come from a
/// file, it throws std::out_of_range for a row that it does not have.
template <class T>
class Rows : public RowVector<T> {
 public:
  using RowVector<T>::RowVector;

  /// Refers to `rows` from now on, in constant time and without reading them. They must outlive
  /// it, and it must then only be read, or replaced as a whole.
  void borrow(std::span<const T> rows) {
    const RowAllocator<T> lender(rows.empty() ? nullptr : const_cast<T*>(rows.data()));
    RowVector<T>(rows.size(), lender).swap(*this);
  }

  [[gnu::always_inline]] T& operator[](std::size_t row) { return this->data()[checked(row)]; }
  [[gnu::always_inline]] const T& operator[](std::size_t row) const {
    return this->data()[checked(row)];
  }

 protected:
  /// Compares addresses, to avoid the division in size(). A 32-bit row cannot overflow an address.
  [[gnu::always_inline]] T* checked_address(std::uint32_t row) const {
    static_assert(sizeof(std::uintptr_t) > sizeof row);
    T* const rows = const_cast<T*>(this->data());
    if (reinterpret_cast<std::uintptr_t>(rows) + row * sizeof(T) >=
        reinterpret_cast<std::uintptr_t>(std::to_address(this->end()))) [[unlikely]] {
      throw_no_such_row();
    }
    return rows + row;
  }

 private:
  [[gnu::always_inline]] std::size_t checked(std::size_t row) const {
    if (row >= this->size()) [[unlikely]] {
      throw_no_such_row();
    }
    return row;
  }
};

/// Keeps alive the mapped files from which some Rows borrow. Packing leaves it out.
struct Lenders : std::vector<std::shared_ptr<const void>> {
  void fields(auto& /*visit*/) {}
};

}  // namespace landfall::model
