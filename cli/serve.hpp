// `landfall serve`: the far side of HOST:PATH, which ssh starts.
#pragma once

namespace landfall::cli {

int serve();

}  // namespace landfall::cli
