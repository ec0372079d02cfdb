#include "preload/base/local.h"

__thread MtLocal mt_local __attribute__((tls_model("initial-exec")));
