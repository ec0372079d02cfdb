#include "preload/resources/forward.h"

MtWordFunction *mt_resource_find_next(MtResourceFunction function)
{
    mt_lifecycle_find_next();
    MtWordFunction *next = mt_next_resource[function];
    return next ? next : mt_next_find_resource_later(function);
}
