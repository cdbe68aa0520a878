// Exceptions that pass frames which the tracer has unwound, and one that passes the tracer's own.
#include <dlfcn.h>
#include <mpi.h>

#include <cstdio>
#include <stdexcept>

namespace solver {

struct Guard {
  Guard() = default;
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard() {
    MPI_Barrier(MPI_COMM_SELF);
    std::puts("unwound");
  }
};

template <int Tag>
[[gnu::noinline]] void step() {
  const Guard guard;
  MPI_Send(nullptr, 0, MPI_INT, MPI_PROC_NULL, Tag, MPI_COMM_SELF);
  throw std::runtime_error("from the program");
}

void on_error(MPI_Comm*, int*, ...) {
  throw std::runtime_error("from MPI");
}

}  // namespace solver

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Errhandler handler{};
  MPI_Comm_create_errhandler(solver::on_error, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
  for (const auto step : {solver::step<1>, solver::step<-5>, solver::step<1>}) {
    try {
      step();
    } catch (const std::runtime_error& error) {
      std::puts(error.what());
    }
  }
  Dl_info unwinder{};
  dladdr(dlsym(RTLD_DEFAULT, "_Unwind_RaiseException"), &unwinder);
  std::puts(unwinder.dli_fname != nullptr ? unwinder.dli_fname : "its own");
  return MPI_Finalize();
}
