// Verilator's run-time library, compiled once on the user's machine and linked into each model.
#include "verilated.cpp"
#include "verilated_threads.cpp"

void vl_fatal(const char* file, int line, const char* /*scope*/, const char* message) {
  throw std::runtime_error(std::string(file) + ":" + std::to_string(line) + ": " + message);
}

void vl_stop(const char* file, int line, const char* scope) {
  vl_fatal(file, line, scope, "$stop, $error or $fatal");
}

void vl_finish(const char* file, int line, const char* scope) {
  vl_fatal(file, line, scope, "$finish");
}
