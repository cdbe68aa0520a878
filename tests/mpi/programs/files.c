// MPI-IO on the file that the second argument names.
#include "cases.h"

static MPI_File file;
static char bytes[1000];

static void open_file(MPI_Comm communicator) {
  MPI_File_open(communicator, job.arguments[2], MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL,
                &file);
}

/// Two ranks write 200 bytes each, in every form and without a gap, and then read.
static void forms(void) {
  const MPI_Offset own = (MPI_Offset)job.rank * 200;
  MPI_Request request;
  MPI_Status status;
  open_file(WORLD);
  MPI_File_write_at(file, own, bytes, 10, MPI_BYTE, MPI_STATUS_IGNORE);
  MPI_File_write_at_all(file, own + 10, bytes, 5, MPI_INT, &status);
  MPI_File_iwrite_at(file, own + 30, bytes, 30, MPI_BYTE, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_File_iwrite_at_all(file, own + 60, bytes, 40, MPI_BYTE, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_File_write_at_all_begin(file, own + 100, bytes, 44, MPI_BYTE);
  MPI_File_write_at_all_end(file, bytes, &status);
  MPI_File_set_view(file, own + 140, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
  MPI_File_write_at(file, 1, bytes, 12, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_seek(file, 13, MPI_SEEK_SET);
  MPI_File_write(file, bytes, 2, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&file);

  open_file(MPI_COMM_SELF);
  MPI_File_read_at(file, 300, bytes, 1000, MPI_BYTE, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

/// Each rank asks for 100 bytes in every form, where the file has 100, 30 or none.
static void short_reads(void) {
  MPI_Request request;
  MPI_Datatype every_other;
  open_file(WORLD);
  for (MPI_Offset at = 0; at <= 200; at += 100) {
    MPI_File_read_at_all(file, at, bytes, 100, MPI_BYTE, MPI_STATUS_IGNORE);
  }
  MPI_File_iread_at(file, 100, bytes, 100, MPI_BYTE, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_File_read_at_all_begin(file, 100, bytes, 100, MPI_BYTE);
  MPI_File_read_at_all_end(file, bytes, MPI_STATUS_IGNORE);
  MPI_File_seek(file, 100, MPI_SEEK_SET);
  MPI_File_read_all(file, bytes, 100, MPI_BYTE, MPI_STATUS_IGNORE);

  MPI_Type_vector(10, 1, 2, MPI_BYTE, &every_other);
  MPI_Type_commit(&every_other);
  MPI_File_set_view(file, 0, MPI_BYTE, every_other, "native", MPI_INFO_NULL);
  MPI_File_read_all_begin(file, bytes, 100, MPI_BYTE);
  MPI_File_read_all_end(file, bytes, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

static void late_writer(void) {
  open_file(WORLD);
  for (int round = 0; round < 5; ++round) {
    sleep_ms(job.rank == 1 ? 60 : 0);
    TIMED(MPI_File_write_at_all(file, (MPI_Offset)job.rank * 800, bytes, 800, MPI_BYTE,
                                MPI_STATUS_IGNORE));
  }
  // A library may let small writes return at once.
  TIMED(MPI_File_close(&file));
}

static void many_writes(void) {
  open_file(WORLD);
  for (MPI_Offset at = job.rank; at < 100000; at += job.size) {
    MPI_File_write_at(file, 8 * at, bytes, 8, MPI_BYTE, MPI_STATUS_IGNORE);
  }
  MPI_File_close(&file);
}

/// Hangs: rank 0 has one box more than the others, and a view and a write for each.
static void one_write_more(void) {
  open_file(WORLD);
  for (int box = 0; box < (job.rank == 0 ? 2 : 1); ++box) {
    MPI_File_set_view(file, (MPI_Offset)(job.rank * 2 + box) * 800, MPI_BYTE, MPI_BYTE, "native",
                      MPI_INFO_NULL);
    MPI_File_write_all(file, bytes, 800, MPI_BYTE, MPI_STATUS_IGNORE);
  }
  MPI_File_close(&file);
}

int main(int argc, char** argv) {
  static const struct Case cases[] = {CASE(forms), CASE(short_reads), CASE(late_writer),
                                      CASE(many_writes), CASE(one_write_more)};
  return run_case(argc, argv, MPI_THREAD_SINGLE, cases, COUNT_OF(cases));
}
