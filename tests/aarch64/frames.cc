// Frames and threads of kinds that only Arm has. The first argument names the case.
#include <alloca.h>
#include <arm_sve.h>
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string_view>

#define KEEP(pointer) asm volatile("" : : "r"(pointer) : "memory")

static long clock_readings = 0;

extern "C" {

int clock_gettime(clockid_t clock, timespec* time) {
  clock_readings += clock == CLOCK_MONOTONIC ? 1 : 0;
  return static_cast<int>(syscall(SYS_clock_gettime, clock, time));
}

[[gnu::noipa]] void barrier() {
  MPI_Barrier(MPI_COMM_SELF);
  KEEP(0);
}

// The size of its frame depends on the length of a vector.
[[gnu::noipa]] void with_vectors(void (*callee)(), std::size_t array_bytes) {
  svfloat64_t vector = svdup_f64(1);
  KEEP(&vector);
  KEEP(alloca(array_bytes));
  callee();
  KEEP(&vector);
}

[[gnu::noipa]] void left(void (*callee)(), std::size_t array_bytes) {
  with_vectors(callee, array_bytes);
  KEEP(0);
}

[[gnu::noipa]] void right(void (*callee)(), std::size_t array_bytes) {
  with_vectors(callee, array_bytes);
  KEEP(0);
}

[[gnu::noipa]] void leaf(long turns) {
  while (--turns > 0) {
    KEEP(turns);
  }
}

[[gnu::noipa]] void leaf_with_vectors(long turns) {
  svfloat64_t vector = svdup_f64(1);
  while (--turns > 0) {
    KEEP(&vector);
  }
}

// Like a BLAS kernel, it has a frame and no unwind table.
void without_table(long turns);
asm(R"(
  .text
  .type without_table, %function
without_table:
  sub sp, sp, 160
1:subs x0, x0, 1
  b.ne 1b
  add sp, sp, 160
  ret
  .size without_table, . - without_table
)");

[[gnu::noipa]] void compute() {
  constexpr long turns = 2'000'000;
  for (const std::clock_t end = std::clock() + CLOCKS_PER_SEC; std::clock() < end;) {
    leaf(turns);
    leaf_with_vectors(turns);
    without_table(turns);
  }
}

[[gnu::noipa]] bool is_return_address_signed() {
  const auto* record = static_cast<void* const*>(__builtin_frame_address(0));
  barrier();
  return record[1] != __builtin_return_address(0);
}
}

// It takes its room from the top of each thread's stack.
static thread_local char large_array[256 << 10];

static void* write_at_end_of_stack(void* file) {
  KEEP(large_array);
  pthread_attr_t attributes;
  void* lowest = nullptr;
  std::size_t bytes = 0;
  pthread_getattr_np(pthread_self(), &attributes);
  pthread_attr_getstack(&attributes, &lowest, &bytes);
  constexpr std::ptrdiff_t room = 4 << 10;
  KEEP(alloca(static_cast<char*>(__builtin_frame_address(0)) - static_cast<char*>(lowest) - room));
  return write(*static_cast<int*>(file), "x", 1) == 1 ? file : nullptr;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const std::string_view name = argv[1];
  if (name == "machine") {
    std::printf("%d %d\n", getpagesize(), is_return_address_signed());
  } else if (name == "vectors") {
    for (int call = 0; call < std::atoi(argv[2]); ++call) {
      (call % 4 == 0 ? left : right)(barrier, call % 500 * 16);
    }
  } else if (name == "computing") {
    left(compute, 64);
  } else if (name == "clock") {
    const long before = clock_readings;
    for (int call = 0; call < std::atoi(argv[2]); ++call) {
      barrier();
    }
    const long readings = clock_readings - before;
    const double start = MPI_Wtime();
    MPI_Bcast(&argc, 1, MPI_INT, 0, MPI_COMM_SELF);
    usleep(500'000);
    MPI_Bcast(&argc, 1, MPI_INT, 0, MPI_COMM_SELF);
    std::printf("%ld %f\n", readings, MPI_Wtime() - start);
  } else if (name == "full_stack") {
    int file = open(argv[2], O_WRONLY | O_CREAT, 0600);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 20);
    pthread_t thread{};
    pthread_create(&thread, &attributes, write_at_end_of_stack, &file);
    pthread_join(thread, nullptr);
  }
  return MPI_Finalize();
}
