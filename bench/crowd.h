// Ranks past the first two connect to those two, and then sleep until they are dismissed.
#ifndef CANDOR_BENCH_CROWD_H
#define CANDOR_BENCH_CROWD_H

void crowd_stand_by(void);
void crowd_greet(int ranks);
void crowd_dismiss(int ranks);

#endif
