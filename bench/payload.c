#include "payload.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { word_size = sizeof(uint64_t), words_in_page = 4096 / word_size };

// The last word may be cut short.
static size_t word_count(const Workload* work) { return (work->bytes + word_size - 1) / word_size; }

static size_t next_word(const Workload* work, size_t index) {
  const size_t last = word_count(work) - 1;
  if (work->thorough || index == last) return index + 1;
  return index + words_in_page < last ? index + words_in_page : last;
}

static void copy_word(const Workload* work, size_t index, void* to, const void* from) {
  const size_t left = work->bytes - index * word_size;
  left >= word_size ? memcpy(to, from, word_size) : memcpy(to, from, left);
}

uint64_t payload_word(const Workload* work, int sender, int slot, size_t index) {
  const uint64_t odd_scrambler = 0x9e3779b97f4a7c15;
  const uint64_t position = slot * word_count(work) + index;
  const uint64_t word = (work->step << 32 | position << 1 | (uint64_t)sender) * odd_scrambler;
  return word ^ word >> 32;  // So that a word that is cut short still depends on the step.
}

void payload_write(Workload* work, int slot) {
  for (size_t i = 0; i < word_count(work); i = next_word(work, i)) {
    const uint64_t word = payload_word(work, work->rank, slot, i);
    copy_word(work, i, out_slot(work, slot) + i * word_size, &word);
  }
}

static void check_word(Workload* work, int slot, size_t index, uint64_t expected) {
  uint64_t found = expected;
  copy_word(work, index, &found, in_slot(work, slot) + index * word_size);
  payload_expect(work, slot, found, expected);
}

void payload_check_moved(Workload* work, int slot, int peers_slot) {
  for (size_t i = 0; i < word_count(work); i = next_word(work, i)) {
    check_word(work, slot, i, payload_word(work, work->peer, peers_slot, i));
  }
}

void payload_check(Workload* work, int slot) { payload_check_moved(work, slot, slot); }

void payload_check_all(Workload* work) {
  for (int slot = 0; slot < work->count; ++slot) payload_check(work, slot);
}

void payload_check_sum(Workload* work) {
  for (size_t i = 0; i < word_count(work); i = next_word(work, i)) {
    check_word(work, 0, i, payload_word(work, leader, 0, i) + payload_word(work, follower, 0, i));
  }
}

void payload_expect(Workload* work, int slot, uint64_t found, uint64_t expected) {
  if (found == expected || work->wrong_words++ > 0) return;
  fprintf(stderr, "rank %d, step %" PRIu64 ", slot %d: received %#" PRIx64 ", not %#" PRIx64 "\n",
          work->rank, work->step, slot, found, expected);
}
