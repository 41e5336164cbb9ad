// Message contents. Each word depends on its step, sender, slot and position, so stale, misplaced
// and misdelivered bytes all show.
#ifndef CANDOR_BENCH_PAYLOAD_H
#define CANDOR_BENCH_PAYLOAD_H

#include "workload.h"

uint64_t payload_word(const Workload* work, int sender, int slot, size_t index);

// Fills a slot of `out`, and checks that a slot of `in` holds what the peer wrote. Unless the step
// is thorough they touch only the first word of each page, and the last word.
void payload_write(Workload* work, int slot);
void payload_check(Workload* work, int slot);
void payload_check_all(Workload* work);
// For what the peer wrote in another slot.
void payload_check_moved(Workload* work, int slot, int peers_slot);
// For the sum of what both ranks wrote in their first slots.
void payload_check_sum(Workload* work);

// Counts a mismatch, and describes the first one.
void payload_expect(Workload* work, int slot, uint64_t found, uint64_t expected);

#endif
