/* Each rank writes a block of columns, collectively, so that the whole array counts up from 0. */
#include <hdf5.h>
#include <mpi.h>

enum { rows = 1000, columns = 100 };

int main(int argc, char** argv) {
  static int block[rows][columns];
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column)
      block[row][column] = (row * ranks + rank) * columns + column;
  }

  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
  const hid_t file = H5Fcreate(argv[1], H5F_ACC_TRUNC, H5P_DEFAULT, access);
  const hsize_t own[] = {rows, columns};
  const hid_t whole = H5Screate_simple(2, (hsize_t[]){rows, (hsize_t)ranks * columns}, NULL);
  const hid_t data =
      H5Dcreate(file, "rows", H5T_NATIVE_INT, whole, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  H5Sselect_hyperslab(whole, H5S_SELECT_SET, (hsize_t[]){0, (hsize_t)rank * columns}, NULL, own,
                      NULL);
  const hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
  H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
  const int failed =
      H5Dwrite(data, H5T_NATIVE_INT, H5Screate_simple(2, own, NULL), whole, transfer, block) < 0 ||
      H5Dclose(data) < 0 || H5Fclose(file) < 0;
  MPI_Finalize();
  return failed;
}
