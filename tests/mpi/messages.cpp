// What is delivered, and in which order.
#include <array>
#include <numeric>
#include <random>
#include <thread>

#include "tests/mpi/scenario.h"

namespace {

// On both sides of every threshold of every link.
std::vector<size_t> awkward_sizes() {
  std::vector<size_t> sizes{0, 1, 64, 65, 176, 177, 4 * mebibyte + 70'001};
  for (const size_t threshold :
       {16 << 10, 17 << 10, 8 << 10, 24 << 10, 32 << 10, 64 << 10, 1 << 20})
    sizes.insert(sizes.end(), {threshold, threshold + 1});
  return sizes;
}

size_t count_of(const MPI_Status& status) {
  MPI_Count count = 0;
  MPI_Get_count_c(&status, MPI_BYTE, &count);
  return count;
}

MPI_Datatype every_other_word(size_t words) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_vector(static_cast<int>(words), 1, 2, MPI_INT64_T, &type);
  MPI_Type_commit(&type);
  return type;
}

}  // namespace

SCENARIO(sizes) {
  for (const size_t size : awkward_sizes()) {
    for (const std::string_view arrival : {"expected", "probed", "taken", "synchronous"}) {
      Buffer buffer(size + 1, 'g');
      const Bytes bytes = Bytes(buffer).first(size);
      MPI_Request request = MPI_REQUEST_NULL;
      if (world.rank == 1 && arrival == "expected") request = start_receive(buffer, 0);
      MPI_Barrier(MPI_COMM_WORLD);
      if (world.rank == 0) {
        fill(bytes, size);
        (arrival == "synchronous" ? MPI_Ssend_c : MPI_Send_c)(bytes.data(), size, MPI_BYTE, 1, 0,
                                                              MPI_COMM_WORLD);
        continue;
      }
      MPI_Status status;
      MPI_Message taken = MPI_MESSAGE_NULL;
      if (arrival == "probed") MPI_Probe(0, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
      if (arrival == "taken") MPI_Mprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &taken, &status);
      if (arrival == "probed" || arrival == "taken") REQUIRE(count_of(status) == size);
      if (taken != MPI_MESSAGE_NULL)
        MPI_Imrecv_c(buffer.data(), buffer.size(), MPI_BYTE, &taken, &request);
      if (request == MPI_REQUEST_NULL) request = start_receive(buffer, 0);
      MPI_Wait(&request, &status);
      REQUIRE(count_of(status) == size && holds(bytes, size) && buffer.back() == 'g');
    }
  }
}

SCENARIO(truncation) {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  for (const size_t size : awkward_sizes()) {
    for (const size_t room : {size_t{0}, size / 2}) {
      Buffer buffer(size + 1, 'g');
      if (world.rank == 0) fill(buffer, 1);
      const Bytes kept = Bytes(buffer).first(room);
      REQUIRE(world.rank == 0
                  ? send(buffer, 1) == MPI_SUCCESS
                  : receive(kept, 0) == MPI_ERR_TRUNCATE && holds(kept, 1) && buffer[room] == 'g');
    }
  }
}

// Gaps at the sender on the way out, and at the receiver on the way back.
SCENARIO(strided) {
  for (const size_t size : awkward_sizes()) {
    const size_t words = size / 8 + 1;
    MPI_Datatype type = every_other_word(words);
    std::vector<int64_t> data(2 * words, -1);
    const Bytes packed(reinterpret_cast<char*>(data.data()), 8 * words);
    if (world.rank == 0) {
      for (size_t i = 0; i < words; ++i) data[2 * i] = static_cast<int64_t>(i);
      MPI_Send(data.data(), 1, type, 1, 0, MPI_COMM_WORLD);
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Irecv(data.data() + 1, 1, type, 1, 0, MPI_COMM_WORLD, &request);
      MPI_Type_free(&type);
      finish(request);
      for (size_t i = 0; i < 2 * words; ++i) REQUIRE(data[i] == static_cast<int64_t>(i / 2));
    } else {
      receive(packed, 0);
      send(packed, 0);
      MPI_Type_free(&type);
    }
  }
}

// Blocks that are long enough to move without a copy, some empty, in an order unlike memory's.
SCENARIO(long_blocks) {
  std::mt19937 random(7);
  for (const int blocks : {40, 300, 1500}) {
    constexpr int pitch = 9000;
    std::vector<int> lengths(blocks);
    std::vector<int> places(blocks);
    for (int i = 0; i < blocks; ++i) {
      lengths[i] = i % 9 == 0 ? 0 : static_cast<int>(1 + random() % (pitch - 1));
      places[i] = i * 7 % blocks * pitch;
    }
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_indexed(blocks, lengths.data(), places.data(), MPI_BYTE, &type);
    MPI_Type_commit(&type);
    Buffer packed(std::reduce(lengths.begin(), lengths.end()));
    fill(packed, blocks);
    Buffer spread(size_t{pitch} * blocks, 'g');
    for (int i = 0, from = 0; i < blocks; from += lengths[i++])
      std::copy_n(packed.data() + from, lengths[i], &spread[places[i]]);

    for (int variant = 0; variant < 8; ++variant) {
      const bool has_gaps = (variant >> world.rank & 1) != 0;
      const bool arrives_first = (variant & 4) != 0;
      const Buffer& model = has_gaps ? spread : packed;
      const int count = has_gaps ? 1 : static_cast<int>(packed.size());
      if (world.rank == 0) {
        MPI_Send(model.data(), count, has_gaps ? type : MPI_BYTE, 1, 0, MPI_COMM_WORLD);
        continue;
      }
      Buffer received(model.size(), 'g');
      const uint64_t read_before = counter("bytes_read");
      if (arrives_first) MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      MPI_Recv(received.data(), count, has_gaps ? type : MPI_BYTE, 0, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
      REQUIRE(received == model);
      // A packed copy would have been fetched by RDMA read.
      REQUIRE((variant & 3) == 0 || counter("bytes_read") == read_before);
    }
    MPI_Type_free(&type);
  }
}

// With cliques, some senders share memory with rank 0 and some do not.
SCENARIO(any_source) {
  constexpr int each = 40;
  const auto size_of = [](int source, int index) {
    return size_t{3} << (source * 7 + index * 5) % 19;
  };
  if (world.rank != 0) {
    for (int index = 0; index < each; ++index) {
      Buffer message(size_of(world.rank, index));
      fill(message, index);
      send(message, 0, index);
    }
    return;
  }
  std::vector<int> next(world.size);
  for (int left = each * (world.size - 1); left > 0;) {
    std::array<Buffer, 3> buffers;
    std::array<MPI_Request, 3> requests{};
    for (size_t i = 0; i < buffers.size(); ++i) {
      buffers[i].resize(mebibyte);
      requests[i] = start_receive(buffers[i], MPI_ANY_SOURCE, MPI_ANY_TAG);
    }
    // Cancelling may come before a match, during the transfer or after it.
    int done = 0;
    MPI_Request_get_status(requests[0], &done, MPI_STATUS_IGNORE);
    for (size_t i = buffers.size(); i-- > 0;) MPI_Cancel(&requests[i]);
    for (size_t i = 0; i < buffers.size(); ++i) {
      MPI_Status status;
      int cancelled = 0;
      MPI_Wait(&requests[i], &status);
      MPI_Test_cancelled(&status, &cancelled);
      if (cancelled) continue;
      REQUIRE(status.MPI_TAG == next[status.MPI_SOURCE]++);
      REQUIRE(count_of(status) == size_of(status.MPI_SOURCE, status.MPI_TAG));
      REQUIRE(holds(Bytes(buffers[i]).first(count_of(status)), status.MPI_TAG));
      --left;
    }
  }
}

SCENARIO(one_message) {
  const Bytes bytes = map(std::stoull(world.argument));
  if (world.rank == 0) fill(bytes, 3);
  world.rank == 0 ? send(bytes, 1) : receive(bytes, 0);
  REQUIRE(holds(bytes, 3));
}

SCENARIO(one_sided) {
  for (const size_t size : awkward_sizes()) {
    Buffer exposed(size);
    Buffer local(size);
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_create(exposed.data(), static_cast<MPI_Aint>(size), 1, MPI_INFO_NULL, MPI_COMM_WORLD,
                   &window);
    fill(local, world.rank);
    MPI_Win_fence(0, window);
    MPI_Put_c(local.data(), size, MPI_BYTE, world.partner(), 0, size, MPI_BYTE, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    REQUIRE(holds(exposed, world.partner()));
    MPI_Barrier(MPI_COMM_WORLD);
    Buffer before(size);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, world.partner(), 0, window);
    MPI_Get_accumulate_c(local.data(), size, MPI_BYTE, before.data(), size, MPI_BYTE,
                         world.partner(), 0, size, MPI_BYTE, MPI_BXOR, window);
    MPI_Win_unlock(world.partner(), window);
    MPI_Win_free(&window);
    REQUIRE(before == local && exposed == Buffer(size));
  }
}

// Both the operand and the result have gaps, so one request holds two temporary copies.
SCENARIO(one_sided_strided) {
  for (const size_t size : awkward_sizes()) {
    const int words = static_cast<int>(size / 8 + 1);
    MPI_Datatype type = every_other_word(words);
    std::vector<int64_t> exposed(words, 10);
    std::vector<int64_t> local(2 * exposed.size(), 3);
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_create(exposed.data(), words * MPI_Aint{8}, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, world.partner(), 0, window);
    MPI_Get_accumulate(&local[0], 1, type, &local[1], 1, type, world.partner(), 0, words,
                       MPI_INT64_T, MPI_SUM, window);
    MPI_Win_unlock(world.partner(), window);
    MPI_Win_free(&window);
    MPI_Type_free(&type);
    for (size_t i = 0; i < exposed.size(); ++i)
      REQUIRE(exposed[i] == 13 && local[2 * i] == 3 && local[2 * i + 1] == 10);
  }
}

SCENARIO(partitioned) {
  Buffer buffer(400'000);
  MPI_Request request = MPI_REQUEST_NULL;
  if (world.rank == 0) {
    fill(buffer, 4);
    MPI_Psend_init(buffer.data(), 4, 100'000, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                   &request);
  } else {
    MPI_Precv_init(buffer.data(), 4, 100'000, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                   &request);
  }
  MPI_Start(&request);
  if (world.rank == 0) MPI_Pready_range(0, 3, request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Request_free(&request);
  REQUIRE(holds(buffer, 4));
}

SCENARIO(threads) {
  std::vector<std::jthread> threads;
  for (int tag = 0; tag < 3; ++tag) {
    threads.emplace_back([&world, tag] {
      std::mt19937 random(tag);
      for (int i = 0; i < 30; ++i) {
        Buffer out(random() % (1 << random() % 19));
        Buffer in(out.size());
        fill(out, i + world.rank);
        const MPI_Request sending = start_send(out, world.partner(), tag);
        receive(in, world.partner(), tag);
        finish(sending);
        REQUIRE(holds(in, i + world.partner()));
      }
    });
  }
}

// Rank 1 floods rank 0, which is waiting for rank 2.
SCENARIO(flood) {
  constexpr int messages = 6000;
  Buffer message(8 << 10);
  if (world.rank == 2) {
    std::this_thread::sleep_for(std::chrono::seconds(3));
    send({}, 0);
  } else if (world.rank == 0) {
    const size_t before = status_bytes("RssAnon");
    receive({}, 2);
    REQUIRE(status_bytes("RssAnon") - before < 16 * mebibyte);
  }
  for (int i = 0; i < messages && world.rank < 2; ++i) {
    if (world.rank == 1) fill(message, i);
    world.rank == 1 ? send(message, 0) : receive(message, 1);
    REQUIRE(holds(message, i));
  }
}

SCENARIO(counts_on_buffering) {
  constexpr int messages = 400;
  Buffer message(8 << 10);
  for (int i = 0; i < messages; ++i) {
    fill(message, i);
    send(message, world.partner());
  }
  for (int i = 0; i < messages; ++i)
    REQUIRE(receive(message, world.partner()) == MPI_SUCCESS && holds(message, i));
}
