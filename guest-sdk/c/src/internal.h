// What the SDK's own files share.

#include <tenon.h>

// Registers each added tool, then ends the activation.
tenon_step tenon_register_tools(void);
tenon_step tenon_activated(void);
