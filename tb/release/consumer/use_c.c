#include <mmalab.h>
#include <string.h>

/* As 0.1.0 declared them; a changed type is an error. */
struct mmalab_unit* mmalab_open(const char*, const char*, const char*, const char*, const char*);
void mmalab_close(struct mmalab_unit*);
int mmalab_dot(struct mmalab_unit*, int, const uint64_t*, const uint64_t*, uint64_t, uint64_t*);
int mmalab_dot_scaled(struct mmalab_unit*, int, const uint64_t*, const uint64_t*, uint64_t,
                      const uint64_t*, const uint64_t*, uint64_t, uint64_t*);
const char* mmalab_error(void);

int main(void) {
  const uint64_t a = 0x3, b = 0x4, scale_a = 0x3c, scale_b = 0x40, one = 0x3c00;
  uint64_t d = 0;
  struct mmalab_unit* unit = mmalab_open("b200", NULL, "e2m1", "", "scale=ue4m3/16");
  if (mmalab_dot_scaled(unit, 1, &a, &b, 0, &scale_a, &scale_b, 0, &d) || d != 0x41100000) return 1;
  mmalab_close(unit);
  unit = mmalab_open("h100", "", "fp16", "fp32", NULL);
  if (mmalab_dot(unit, 1, &one, &one, 0x3f800000, &d) || d != 0x40000000) return 2;
  mmalab_close(unit);
  return mmalab_open("h101", "", "", "", "") || !strstr(mmalab_error(), "h101") ? 3 : 0;
}
