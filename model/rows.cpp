#include "model/rows.hpp"

#include <stdexcept>

namespace landfall::model {

void throw_no_such_row() {
  throw std::out_of_range("one table refers to a row that another lacks");
}

}  // namespace landfall::model
