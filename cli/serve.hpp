// `landfall serve`: the remote end of HOST:PATH, which ssh starts.
#pragma once

namespace landfall::cli {

int serve();

}  // namespace landfall::cli
