"""Pickled and buffer messages, collectives, a window and spawned workers, through mpi4py."""

import sys
from array import array

from mpi4py import MPI

parent = MPI.Comm.Get_parent()
if parent != MPI.COMM_NULL:
    parent.gather(parent.bcast(None, root=0) * (parent.rank + 1), root=0)
    parent.Disconnect()
    sys.exit()

world = MPI.COMM_WORLD
after, before = (world.rank + 1) % world.size, (world.rank - 1) % world.size
assert world.sendrecv({"from": [world.rank] * 100_000}, after) == {"from": [before] * 100_000}
assert world.alltoall([(world.rank, to) for to in range(world.size)]) == [
    (source, world.rank) for source in range(world.size)
]

numbers = array("d", [world.rank] * 500_000)
world.Allreduce(MPI.IN_PLACE, numbers)
assert set(numbers) == {sum(range(world.size))}

window = MPI.Win.Create(numbers, comm=world)
mine = array("d", [world.rank] * len(numbers))
window.Fence()
window.Put(mine, after)
window.Fence()
window.Free()
assert set(numbers) == {before}

workers = world.Spawn(sys.executable, [__file__], maxprocs=2)
root = MPI.ROOT if world.rank == 0 else MPI.PROC_NULL
workers.bcast(21, root=root)
answers = workers.gather(None, root=root)
workers.Disconnect()
if world.rank == 0:
    assert answers == [21, 42]
    print("all right")
