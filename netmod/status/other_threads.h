// Under MPI_THREAD_MULTIPLE, another thread may send what ends this one's wait.
#pragma once

namespace candor {

// False only if each of the application's other threads sleeps until some thread wakes it, as
// those of an idle pool do.
bool other_threads_may_act();

}  // namespace candor
