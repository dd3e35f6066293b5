#include "sc/signals/signal.h"

#include "support/text.h"

namespace mmalab::sc {

void report_error(const sc_core::sc_object& object, const std::string& message) {
  SC_REPORT_ERROR(kReportType, concat(object.name(), ": ", message).c_str());
}

}  // namespace mmalab::sc
