/* The model for C, for languages that call C, and for SystemVerilog through DPI-C.
 * Link with -lmmalab.
 *
 * A uint64_t holds a bit pattern in its low bits. A function that fails returns NULL or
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

/* D = A B + C, as `mmalab gemm` computes it. These are values, not bit patterns: A is m x k, B is
 * k x n, and C and D are m x n, all stored by columns if `by_columns` (as in MATLAB, Octave, Julia
 * and Fortran) and otherwise by rows. C may be NULL, or the same as D. Values are rounded to the
 * unit's formats, and quantised if it has block scales. `schedule` is such as
 * "promote=128,out=bf16" or "kernel=NAME", and may be "" or NULL. With 0 `threads`, each core gets
 * one. Returns 0; after a failure D is as it was. */
int mmalab_gemm(struct mmalab_unit* unit, const char* schedule, int by_columns, int m, int n, int k,
                const double* a, const double* b, const double* c, double* d, int threads);

/* What the unit's last product changed in A, B and C to take them, a line for each; "" if nothing.
 * Valid until its next product. */
const char* mmalab_conversions(const struct mmalab_unit* unit);

/* The last failure on this thread; valid until the next one. */
const char* mmalab_error(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
