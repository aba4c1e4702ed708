#include "sidelight/workflow/remote.hpp"

#include <fmt/format.h>

#include "sidelight/core/version.hpp"

namespace sidelight {
namespace {

std::string encoded(const Json& message) {
  std::string bytes;
  Json::to_cbor(message, bytes);
  return bytes;
}

}  // namespace

void hand_out(std::size_t count, const std::function<Json(std::size_t place)>& job_at, std::string_view stage,
              const Runtime& runtime, const std::function<void(std::size_t place, const Json& result)>& take) {
  std::vector<std::string> jobs;
  jobs.reserve(count);
  for (std::size_t place = 0; place < count; ++place)
    jobs.push_back(encoded({{"version", version}, {"job", job_at(place)}}));
  if (jobs.empty()) return;
  std::size_t done = 0;
  runtime.cluster(jobs, [&](std::size_t place, std::string_view outcome) {
    const Json reply = Json::from_cbor(outcome);
    if (reply.contains("failure")) throw Error("on a worker", reply["failure"].get<std::string>());
    take(place, reply.at("result"));
    runtime.progress(stage, ++done, count);
  });
  if (done < count) throw Cancelled();
}

std::string answer(std::string_view job, const std::function<Json(const Json& job)>& run) {
  try {
    const Json message = Json::from_cbor(job);
    if (message.at("version") != version)
      throw Error(fmt::format("it has Sidelight {}, and the client {}; install the same on both", version,
                              message["version"].get<std::string>()));
    return encoded({{"result", run(message.at("job"))}});
  } catch (const Error& failure) {
    return encoded({{"failure", failure.what()}});
  }
}

}  // namespace sidelight
