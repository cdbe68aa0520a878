#include "tracer/preload/interpose.hpp"

namespace landfall::tracer {
namespace {

int refuse() {
  return MPI_ERR_OTHER;
}

}  // namespace

void* Next::look_up() {
  const OwnWork own;
  void* address = find_function(name_);
  if (address == nullptr) {
    // Only a program that could not have been loaded untraced gets here, or one with no MPI.
    tell_user(std::string("warning: the MPI library has no ") + name_);
    address = reinterpret_cast<void*>(&refuse);
  }
  address_.store(address, std::memory_order_relaxed);
  return address;
}

}  // namespace landfall::tracer
