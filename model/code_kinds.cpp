#include "model/code_kinds.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "model/definitions.hpp"

namespace landfall::model {
namespace {

using enum CodeKind;

/// `patterns` is a list in which each ends in a space. A pattern must match the whole name, and *
/// stands for any text.
struct CodeRule {
  CodeKind kind;
  std::string_view patterns;
};

/// By the file's name up to ".so".
constexpr std::array rules_for_modules{
    CodeRule{system,
             "libc libc-2* libpthread libpthread-2* libdl libdl-2* librt librt-2* ld-linux* ld-2* "
             "ld64 linux-vdso liblandfall* "},
    CodeRule{openmp, "libgomp* libomp libomp5 libomp-* libiomp5 libnvomp libcraymp "},
    CodeRule{device,
             "libcuda libcudart* libnvidia-* libamdhip64 libhsa-runtime64 libhsakmt libze_* "
             "libOpenCL libigdrcl libomptarget* "},
    CodeRule{
        mpi,
        "libmpi libmpi_* libmpich* libmpifort* libmpicxx* libopen-pal MPI.cpython-* MPI.abi3 "},
    CodeRule{files, "libhdf5* libnetcdf* libpnetcdf* libadios2* libsilo* libcgns* libexodus* "},
    CodeRule{text, "libz libzstd libbz2 liblzma liblz4 libfmt libexpat libxml2 libyaml* "},
    CodeRule{
        library,
        "libm libm-2* libmvec* libstdc++ libc++* libgcc_s libgfortran* libquadmath* libifcore* "
        "libimf libsvml libirc libintlc libpython* libjemalloc "
        "libtcmalloc* libtbb* libblas* libcblas* liblapack* *openblas* libblis* libmkl_* "
        "libflexiblas* libsci_* libarmpl* libscalapack* libelpa* libfftw* libgsl* libpetsc* "
        "libslepc* libHYPRE* *mumps* libsuperlu* libmetis* libparmetis* *scotch* libarpack* "
        "libcublas* libcufft* librocblas* libffi* "}};

/// For the modules of kind `system`, by the names that their manuals have.
constexpr std::array rules_for_system_functions{
    CodeRule{
        files,
        "open openat creat close read write pread pwrite readv writev preadv pwritev lseek "
        "fsync fdatasync ftruncate stat fstat lstat fstatat statx unlink rename mkdir fopen "
        "fclose fread fwrite fflush fseek fseeko fgets fgetc getc getline getdelim fputs fputc "
        "putc puts printf fprintf vprintf vfprintf scanf fscanf vfscanf "},
    CodeRule{text, "*sprintf *snprintf *asprintf *sscanf strto* atof atoi atol xdr* "},
    CodeRule{spinning, "sched_yield pthread_spin_lock "},
    CodeRule{thread_wait,
             "pthread_join pthread_clockjoin_ex pthread_cond_wait pthread_cond_wait_common "
             "pthread_barrier_wait sem_wait new_sem_wait_slow* "}};

/// In any module, since these can be linked into a program.
constexpr std::array rules_for_functions{
    CodeRule{mpi_clock, "*MPI_Wtime *MPI_Wtick *mpi_wtime_ *mpi_wtime_f* *3MPI_*Wtime "},
    CodeRule{mpi, "MPI_* PMPI_* MPI::* "},
    CodeRule{openmp, "GOMP_* gomp_* __kmp* "},
    CodeRule{spinning, "blas_thread_server exec_blas_async_wait "},
    CodeRule{thread_wait, "std::thread::join* std::condition_variable::wait* "},
    CodeRule{files,
             "_gfortran_st_* _gfortran_transfer_* for_write_* for_read_* std::basic_filebuf* "
             "std::__basic_file* "},
    CodeRule{text,
             "std::*stream::* std::basic_*stream<* std::num_get* std::num_put* "
             "std::to_chars* std::from_chars* fmt::* xdr_* "},
    CodeRule{library, "std::* __gnu_cxx::* __pyx_* __Pyx_* "}};

constexpr std::array rules_for_python_files{
    CodeRule{mpi, "*/mpi4py/util/* "}, CodeRule{files, "*/h5py/* */h5py_*/* */netCDF4/* "},
    CodeRule{text,
             "*/numpy/lib/*npyio*.py */pandas/io/* */lib/python*/json/* */lib/python*/csv.py "
             "*/lib/python*/gzip.py */lib/python*/logging/* "},
    CodeRule{library, "*/lib/python* */lib64/python* *-packages/* <frozen* <__array_function__* "}};

bool matches(std::string_view name, std::string_view pattern) {
  const std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) {
    return name == pattern;
  }
  if (!name.starts_with(pattern.substr(0, star))) {
    return false;
  }
  for (std::size_t skipped = star; skipped <= name.size(); ++skipped) {
    if (matches(name.substr(skipped), pattern.substr(star + 1))) {
      return true;
    }
  }
  return false;
}

template <std::size_t Size>
std::optional<CodeKind> first_rule_for(std::string_view name,
                                       const std::array<CodeRule, Size>& rules) {
  for (auto [kind, patterns] : rules) {
    for (std::size_t end = 0; (end = patterns.find(' ')) != std::string_view::npos;
         patterns.remove_prefix(end + 1)) {
      if (matches(name, patterns.substr(0, end))) {
        return kind;
      }
    }
  }
  return std::nullopt;
}

/// "fwrite" for any of glibc's names of it, such as __GI__IO_fwrite or fwrite_unlocked.
std::string_view without_glibc_decoration(std::string_view name) {
  name = name.substr(0, name.find_first_of("@."));
  for (const std::string_view start :
       {"", "GI_", "IO_new_", "IO_", "libc_", "isoc99_", "isoc23_"}) {
    name.remove_prefix(name.starts_with(start) ? start.size() : 0);
    name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
  }
  for (const std::string_view end : {"_chk", "_unlocked", "64"}) {
    name.remove_suffix(name.ends_with(end) ? end.size() : 0);
  }
  return name;
}

}  // namespace

CodeKind kind_of_code(const Site& site) {
  if (site.kind == SiteKind::python) {
    return first_rule_for(site.file, rules_for_python_files).value_or(own);
  }
  if (site.kind == SiteKind::cut) {
    return system;
  }
  const std::string_view file = std::string_view(site.module).substr(site.module.rfind('/') + 1);
  const std::optional<CodeKind> of_module =
      first_rule_for(file.substr(0, file.find(".so")), rules_for_modules);
  if (of_module == system) {
    return first_rule_for(without_glibc_decoration(site.function), rules_for_system_functions)
        .value_or(system);
  }
  const std::optional<CodeKind> of_function = first_rule_for(site.function, rules_for_functions);
  if (of_module && of_module != library && of_function != mpi_clock) {
    return *of_module;
  }
  // An extension module is installed as Python's own code is.
  const bool is_library = of_module || site.is_in_system_header() ||
                          first_rule_for(site.module, rules_for_python_files);
  return of_function.value_or(is_library ? library : own);
}

}  // namespace landfall::model
