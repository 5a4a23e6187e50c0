// The start of a plugin.

#include "internal.h"

typedef exports_tenon_kernel_lifecycle_result_void_error_t outcome;

TENON_EXPORT(tenon_kernel_lifecycle_activate, tenon_string *config) { return tenon_activate(tenon_take(config)); }

tenon_step tenon_activated(void) {
  exports_tenon_kernel_lifecycle_activate_return((outcome){.is_err = false});
  return tenon_done();
}

tenon_step tenon_ready(void) {
#ifdef TENON_TOOLS
  return tenon_register_tools();
#else
  return tenon_activated();
#endif
}

tenon_step tenon_not_ready(tenon_error error) {
  exports_tenon_kernel_lifecycle_activate_return((outcome){.is_err = true, .val.err = error});
  return tenon_done();
}
