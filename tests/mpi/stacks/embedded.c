/* Has the Python interpreter linked in, and calls MPI through a script that calls it back. It
   declares what it needs of Python, so that it can be checked without Python's headers. */
#include <mpi.h>

void Py_Initialize(void);
int PyRun_SimpleStringFlags(const char* script, void* flags);

static void synchronise(void) {
  MPI_Barrier(MPI_COMM_WORLD);
}

void called_back(void) {
  synchronise();
}

static int run_script(void) {
  return PyRun_SimpleStringFlags(
      "import ctypes\n"
      "def step():\n"
      "    ctypes.PyDLL(None).called_back()\n"
      "step()\n",
      NULL);
}

static int drive(void) {
  synchronise();
  return run_script();
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Py_Initialize();
  const int failure = drive();
  MPI_Finalize();
  return failure;
}
