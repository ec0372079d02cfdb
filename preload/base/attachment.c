#include "preload/base/attachment.h"

MtAttachment mt_attachment;
