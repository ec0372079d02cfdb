/* Books the pages that are in use of each site's address space, at a site with the same stack. */
#pragma once

#include "collector/model/process.h"

/* `pages` has bytes by the site of the range; a site that it lacks has none.
 * Returns false past the memory limit, with nothing booked. */
bool mt_site_pages_book(MtProcess *process, const MtTally *pages);
