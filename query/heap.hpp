#pragma once

namespace landfall::query {

/// Makes the heap cheap for gigabytes of columns: a quarter of an analysis otherwise goes to page
/// faults. Only Landfall's own programs call this, first in `main`.
void tune_heap();

}  // namespace landfall::query
