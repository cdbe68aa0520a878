// What kind of imbalance a comparison of two ranks shows.
#include "analysis/findings/waiting/imbalance.hpp"
#include "analysis/rates.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;
using Shape = LoadImbalance::Shape;

/// The slower host, socket or core, if the hardware is to blame and not the amount of work. For
/// whole hosts among many, that is assumed unless only some of their code is slower.
std::optional<Shape> slower_place(const LoadImbalance& figures) {
  // If the excess is sleep, the hardware is not to blame. Short stretches still look slower then,
  // since they run with cold caches after a long sleep.
  if (std::ranges::any_of(figures.excess.sampled, [&](const Occupation& more) {
        return more.activity == Sample::Activity::asleep && 2 * more.time > figures.excess.time;
      })) {
    return std::nullopt;
  }
  const double ratio = share(figures.on_rank, figures.on_other);
  const bool is_fixed_work_slower = ratio > 1 && figures.slowdown >= 1 + (ratio - 1) / 2;
  const bool is_all_code_slower =
      figures.slow && figures.slow->is_uniform.value_or(figures.culprits.is_hardware() &&
                                                        !figures.culprits.has_ranks_elsewhere);
  if (!is_fixed_work_slower && !is_all_code_slower) {
    return std::nullopt;
  }
  switch (figures.culprits.pattern) {
    case ledger::RankSet::Pattern::hosts:
      return Shape::slower_host;
    case ledger::RankSet::Pattern::part_of_host:
      return Shape::slower_socket;
    default:
      // More data makes all code take longer too. So several slow ranks without a common host are
      // blamed on their cores only if fixed work is slower there.
      return is_fixed_work_slower || figures.slow->ranks.size() == 1
                 ? std::optional(Shape::slower_core)
                 : std::nullopt;
  }
}

}  // namespace

Shape steady_shape(Context& context, const LoadImbalance& figures,
                   const std::vector<Rank>& culprits, const WorkComparison& work) {
  const Duration excess = figures.on_rank - figures.on_other;
  const auto holds_most = [excess](Duration time) { return 3 * time >= 2 * excess; };
  const Role* own = role_played(context.analysis.roles, figures.rank);
  const Role* other = role_played(context.analysis.roles, figures.other);
  // Two lone ranks in one function are the two sides of an exchange, rather than two roles.
  const Definitions& definitions = context.trace.definitions;
  if (own != other && own != nullptr && other != nullptr &&
      (own->ranks.size() + other->ranks.size() > 2 ||
       definitions.paths[own->busiest.path].parent !=
           definitions.paths[other->busiest.path].parent)) {
    return Shape::between_roles;
  }
  const auto& pauses = context.work().pauses();
  if (!figures.slow && holds_most(pauses[figures.rank].time - pauses[figures.other].time)) {
    return Shape::rare_pauses;
  }
  // In a serial section, the code that only this rank runs is about as long as its excess. If it is
  // far longer, the other ranks were busy with code of their own meanwhile.
  const bool in_own_stretches =
      holds_most(work.in_own_stretches) && 4 * work.in_own_stretches <= 5 * work.excess.time;
  if (culprits.size() == 1 && (in_own_stretches || holds_most(work.in_own_functions))) {
    return Shape::serial_section;
  }
  return slower_place(figures).value_or(Shape::steady);
}

bool stands_clear(Context& context, const LoadImbalance& figures) {
  switch (figures.shape) {
    case Shape::serial_section:
    case Shape::between_roles:
      return true;
    case Shape::moving:
      return false;  // The noise between the steps looks just like this.
    case Shape::rare_pauses:
      return figures.pauses.time >= beyond_one_hiccup ||
             std::min<std::size_t>(context.trace.ranks.size(), figures.pauses.count) >=
                 least_for_a_majority;
    default:
      return figures.slow || context.work().differ_clearly(figures.rank, figures.other);
  }
}

}  // namespace landfall::analysis::findings
