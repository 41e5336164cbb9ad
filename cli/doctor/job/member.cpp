#include "cli/doctor/encoding.h"
#include "cli/doctor/job/measure.h"
#include "cli/doctor/job/roles.h"
#include "cli/doctor/text_report.h"

namespace candor::cli::doctor {

bool take_part(const Job& job, Mail& mail, const Host& own) {
  const Deadline deadline = after(job.limit);
  auto order = mail.send(0, Tag::findings, encode(own), deadline).and_then([&] {
    return mail.receive(Tag::order, deadline);
  });
  if (!order) {
    // Standard output is rank 0's, and may have to be JSON.
    const Check cut_off =
        fault("job",
              {.code = Code::peer_unreachable,
               .cause = "this host prints its own findings, since it cannot reach rank 0: " +
                        order.error()},
              Level::error);
    fmt::print(stderr, "{}\n", as_text({.hosts = {own}, .findings = {cut_off}}));
  }
  // A round can take rank 0 one limit to give its orders, and another to hear back.
  for (; order && order->text != dismissal;
       order = mail.receive(Tag::order, after(2 * (job.limit + grace)))) {
    if (order->text == stand_by) continue;
    const Pair pair = measure(job.rank, std::stoi(order->text), after(job.limit));
    if (!mail.send(0, Tag::result, encode(pair), after(job.limit))) return false;
  }
  return order.has_value();
}

}  // namespace candor::cli::doctor
