/* The model for C, and for SystemVerilog through DPI-C. Link with -lmmalab.
 *
 * Values are bit patterns in the low bits of a 64-bit word. A function that fails returns NULL or
 * -1, and mmalab_error() then says why. A unit serves one thread at a time. */
#ifndef MMALAB_H
#define MMALAB_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct mmalab_unit;

/* `arch`, `instr`, `inputs` and `acc` are the command line's --arch, --instr, --in and --acc.
 * `settings` is any number of KEY=VALUE with spaces between. All but `arch` may be "" or NULL. */
struct mmalab_unit* mmalab_open(const char* arch, const char* instr, const char* inputs,
                                const char* acc, const char* settings);
void mmalab_close(struct mmalab_unit* unit);

/* *d = c + a[0] * b[0] + ... + a[k - 1] * b[k - 1]. Returns 0. */
int mmalab_dot(struct mmalab_unit* unit, int k, const uint64_t* a, const uint64_t* b, uint64_t c,
               uint64_t* d);

/* The same with block scales, one of each for every started run of the scale's lanes, and with the
 * position that keys stochastic rounding. Those that the unit lacks are not read. */
int mmalab_dot_scaled(struct mmalab_unit* unit, int k, const uint64_t* a, const uint64_t* b,
                      uint64_t c, const uint64_t* scale_a, const uint64_t* scale_b,
                      uint64_t position, uint64_t* d);

/* The last failure on this thread; valid until the next one. */
const char* mmalab_error(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
