#include "cli/doctor/job/mail.h"

#include <mpi.h>

#include <array>
#include <thread>

namespace candor::cli::doctor {
namespace {

// The last line of MPICH's stack of messages is the transport's.
Result<void> checked(int error) {
  if (error == MPI_SUCCESS) return {};
  std::array<char, MPI_MAX_ERROR_STRING> buffer{};
  int length = 0;
  MPI_Error_string(error, buffer.data(), &length);
  const std::string_view text = buffer.data();
  const size_t ours = text.rfind("Candor: ");
  const std::string_view line = ours == text.npos ? text : text.substr(ours + 8);
  return fail("{}", line.substr(0, line.find('\n')));
}

template <class Poll>
Result<void> poll_until(Deadline deadline, Poll poll) {
  // Longer than a small message takes, unless the peer is waiting for this core.
  const Deadline patient_until = after(std::chrono::microseconds(100));
  for (Deadline now = Clock::now(); now < deadline; now = Clock::now()) {
    int done = 0;
    if (auto polled = checked(poll(done)); !polled || done != 0) return polled;
    if (now > patient_until) std::this_thread::yield();
  }
  return fail("no answer in time");
}

Result<void> finish(int started, MPI_Request& request, Deadline deadline) {
  return checked(started).and_then([&] {
    return poll_until(
        deadline, [&request](int& done) { return MPI_Test(&request, &done, MPI_STATUS_IGNORE); });
  });
}

}  // namespace

Result<void> send_bytes(int rank, Tag tag, std::span<const char> bytes, Deadline deadline) {
  MPI_Request request = MPI_REQUEST_NULL;
  return finish(MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, rank,
                          static_cast<int>(tag), MPI_COMM_WORLD, &request),
                request, deadline);
}

Result<void> receive_bytes(int rank, Tag tag, std::span<char> bytes, Deadline deadline) {
  MPI_Request request = MPI_REQUEST_NULL;
  return finish(MPI_Irecv(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, rank,
                          static_cast<int>(tag), MPI_COMM_WORLD, &request),
                request, deadline);
}

Result<void> Mail::send(int rank, Tag tag, std::string text, Deadline deadline) {
  return send_bytes(rank, tag, in_use_.emplace_back(std::move(text)), deadline).map([this] {
    in_use_.pop_back();
  });
}

Result<Mail::Letter> Mail::receive(Tag tag, Deadline deadline) {
  MPI_Status status{};
  const auto probed = poll_until(deadline, [&](int& found) {
    const int error =
        MPI_Iprobe(MPI_ANY_SOURCE, static_cast<int>(tag), MPI_COMM_WORLD, &found, &status);
    if (found == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return error;
  });
  CANDOR_TRY(probed);
  int size = 0;
  MPI_Get_count(&status, MPI_BYTE, &size);
  return receive_bytes(status.MPI_SOURCE, tag, in_use_.emplace_back(size, '\0'), deadline).map([&] {
    Letter letter{status.MPI_SOURCE, std::move(in_use_.back())};
    in_use_.pop_back();
    return letter;
  });
}

}  // namespace candor::cli::doctor
