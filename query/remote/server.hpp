// `landfall serve`: the remote end of a connection. It opens no port.
#pragma once

namespace landfall::query::remote {

/// Answers the messages from the descriptor `input` until that ends.
void serve(int input, int output);

}  // namespace landfall::query::remote
