// Compiled for each target, with USE as the name of its function in uses.cpp.
#if !__has_include("formats/format.h") || !__has_include("support/error.h") || __cplusplus < 202002L
#error "the target does not bring the include paths of 0.1.0, or C++20"
#endif

bool USE();

int main() {
  return USE() ? 0 : 1;
}
