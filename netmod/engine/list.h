// Lists whose members hold their own links, and leave when they are destroyed.
#pragma once

#include <boost/intrusive/list.hpp>

namespace candor::engine {

using Hook =
    boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;
template <typename T>
using List = boost::intrusive::list<T, boost::intrusive::constant_time_size<false>>;

}  // namespace candor::engine
