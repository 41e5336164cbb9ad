/* Non-contiguous data, as a temporary copy or as a list of its blocks. */
#include "candor_shim.h"

int MPIDI_CANDOR_allocate(size_t size, void** memory) {
  *memory = MPL_malloc(MPL_MAX(size, 1), MPL_MEM_BUFFER);
  if (*memory != NULL) return MPI_SUCCESS;
  return MPIDI_CANDOR_make_error(MPI_ERR_NO_MEM, "no memory for a copy of non-contiguous data");
}

int MPIDI_CANDOR_pack(const void* buffer, MPI_Aint count, MPI_Datatype datatype, size_t size,
                      void** packed) {
  const int mpi_errno = MPIDI_CANDOR_allocate(size, packed);
  if (mpi_errno != MPI_SUCCESS) return mpi_errno;
  MPI_Aint length = 0;
  return MPIR_Typerep_pack(buffer, count, datatype, 0, *packed, (MPI_Aint)size, &length,
                           MPIR_TYPEREP_FLAG_NONE);
}

bool MPIDI_CANDOR_has_long_blocks(MPI_Datatype datatype, size_t size) {
  const MPI_Aint long_block = 1024;
  if (size < CANDOR_LEAST_IN_BLOCKS || MPIR_DATATYPE_IS_PREDEFINED(datatype)) return false;
  MPIR_Datatype* type = NULL;
  MPIR_Datatype_get_ptr(datatype, type);
  return size % type->size == 0 && type->size / long_block >= type->typerep.num_contig_blocks;
}

int MPIDI_CANDOR_list_blocks(const void* buffer, MPI_Datatype datatype, size_t size, void** list) {
  MPI_Aint type_size = 0;
  MPI_Aint blocks = 0;
  MPIR_Datatype_get_size_macro(datatype, type_size);
  const MPI_Aint count = (MPI_Aint)size / type_size;
  int mpi_errno = MPIR_Typerep_get_iov_len(count, datatype, &blocks);
  if (mpi_errno == MPI_SUCCESS)
    mpi_errno = MPIDI_CANDOR_allocate(blocks * sizeof(struct iovec), list);
  if (mpi_errno != MPI_SUCCESS) return mpi_errno;
  return MPIR_Typerep_to_iov_offset(buffer, count, datatype, 0, *list, blocks, &blocks);
}

int MPIDI_CANDOR_align(const void** data, size_t size, void** copy) {
  *copy = NULL;
  if (size == 0 || (uintptr_t)*data % MAX_ALIGNMENT == 0) return MPI_SUCCESS;
  const int mpi_errno = MPIDI_CANDOR_allocate(size, copy);
  if (mpi_errno == MPI_SUCCESS) *data = memcpy(*copy, *data, size);
  return mpi_errno;
}
