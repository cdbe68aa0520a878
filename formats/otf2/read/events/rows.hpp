// Removes and reorders rows of a process's tables, keeping the references between them true.
#pragma once

#include <vector>

#include "model/process.hpp"

namespace landfall::formats::otf2 {

/// For each row that there was, its new id; invalid if it is gone.
using NewRequestIds = model::Column<model::RequestId, model::RequestId>;
using NewAccessIds = model::Column<model::AccessId, model::AccessId>;

/// Keeps the requests `kept`, in that order. A collective goes with its request.
NewRequestIds keep_requests(model::Process& process, const std::vector<model::RequestId>& kept);

void keep_collectives(model::Collectives& collectives,
                      const std::vector<model::CollectiveId>& kept);

/// `kept` is ascending, and has every call that a request, a collective or an access refers to.
void keep_calls(model::Process& process, const std::vector<model::CallId>& kept);

/// Puts requests, collectives, accesses and skipped operations in the order of time that the model
/// states.
void put_in_order(model::Process& process);

/// Makes room for rows up front, which spares the copies and the slack of growing.
void reserve_rows(model::Process& process, std::size_t calls, std::size_t requests,
                  std::size_t collectives, std::size_t accesses);
/// Gives back the room of columns that stayed far below it.
void release_spare_rows(model::Process& process);

/// Lets `part` refer to the columns of the calls and requests of `whole`, apart from the folds and
/// the lower bounds. keep_calls and keep_requests then copy only the rows that they keep.
void borrow_columns(const model::Process& whole, model::Process& part);

}  // namespace landfall::formats::otf2
