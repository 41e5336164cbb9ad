! Heat spreads over a periodic plate that is cut into one tile for each rank.
!
!   mpifort -o halo halo.f90 && mpiexec -n 4 ./halo
!
! The plate starts as a sine wave, which each step only scales, so the result can be checked.
program halo
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi_f08
  implicit none

  integer, parameter :: n = 64, steps = 200
  real(real64), parameter :: rate = 0.2_real64, pi = acos(-1.0_real64)
  real(real64), asynchronous :: heat(0:n + 1, 0:n + 1)
  real(real64) :: start(n, n), wave(2), decay, error
  integer :: tiles(2) = 0, tile(2), ranks, rank, north, south, west, east, i, j, step
  type(MPI_Comm) :: plate
  type(MPI_Datatype) :: row, column
  type(MPI_Request) :: requests(8)

  call MPI_Init()
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call MPI_Dims_create(ranks, 2, tiles)
  call MPI_Cart_create(MPI_COMM_WORLD, 2, tiles, [.true., .true.], .false., plate)
  call MPI_Comm_rank(plate, rank)
  call MPI_Cart_coords(plate, rank, 2, tile)
  call MPI_Cart_shift(plate, 0, 1, north, south)
  call MPI_Cart_shift(plate, 1, 1, west, east)
  call MPI_Type_vector(n, 1, n + 2, MPI_REAL8, row)
  call MPI_Type_contiguous(n, MPI_REAL8, column)
  call MPI_Type_commit(row)
  call MPI_Type_commit(column)

  wave = 2 * pi / (n * tiles)
  do concurrent (i = 1:n, j = 1:n)
    start(i, j) = sin(wave(1) * (tile(1) * n + i) + wave(2) * (tile(2) * n + j))
  end do
  heat(1:n, 1:n) = start

  do step = 1, steps
    call MPI_Irecv(heat(0, 1), 1, row, north, 0, plate, requests(1))
    call MPI_Irecv(heat(n + 1, 1), 1, row, south, 1, plate, requests(2))
    call MPI_Irecv(heat(1, 0), 1, column, west, 2, plate, requests(3))
    call MPI_Irecv(heat(1, n + 1), 1, column, east, 3, plate, requests(4))
    call MPI_Isend(heat(n, 1), 1, row, south, 0, plate, requests(5))
    call MPI_Isend(heat(1, 1), 1, row, north, 1, plate, requests(6))
    call MPI_Isend(heat(1, n), 1, column, east, 2, plate, requests(7))
    call MPI_Isend(heat(1, 1), 1, column, west, 3, plate, requests(8))
    call MPI_Waitall(size(requests), requests, MPI_STATUSES_IGNORE)
    heat(1:n, 1:n) = (1 - 4 * rate) * heat(1:n, 1:n) + rate * &
      (heat(0:n - 1, 1:n) + heat(2:n + 1, 1:n) + heat(1:n, 0:n - 1) + heat(1:n, 2:n + 1))
  end do

  decay = (1 - 2 * rate * sum(1 - cos(wave)))**steps
  error = maxval(abs(heat(1:n, 1:n) - decay * start))
  call MPI_Allreduce(MPI_IN_PLACE, error, 1, MPI_REAL8, MPI_MAX, plate)
  if (error > 1e-10_real64) error stop 'the plate is wrong'
  if (rank == 0) print '(a, i0, a, i0, a)', 'right on ', tiles(1), ' x ', tiles(2), ' tiles'
  call MPI_Type_free(row)
  call MPI_Type_free(column)
  call MPI_Comm_free(plate)
  call MPI_Finalize()
end program
