#include "sidelight/workflow/guard/queries.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <mutex>

#include "sidelight/core/atomic_file.hpp"
#include "sidelight/core/parallel.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/testbed/architecture.hpp"
#include "sidelight/testbed/victim_file.hpp"
#include "sidelight/traces/formats/npy.hpp"
#include "sidelight/workflow/guard/query_folder.hpp"
#include "sidelight/workflow/outputs.hpp"
#include "sidelight/workflow/simulate_accelerator.hpp"

namespace sidelight {
namespace {

using namespace testbed;
using namespace query_folder;
namespace fs = std::filesystem;

constexpr std::size_t traffic_in_part = 1000;

// Takes queries for any place, from any thread.
class Writer {
 public:
  Writer(const fs::path& folder, const Victim& victim, nn::Shape image, std::size_t count)
      : victim_(victim),
        inputs_(folder / inputs_name),
        header_(npy_header(std::array{count, image.length, image.breadth}, NumberType::uint8)),
        lines_(count),
        done_{folder, victim.description(), victim.accuracy, count} {
    inputs_.require_space(header_.size() + count * image.size());
    inputs_.write(0, header_);
  }

  void put(std::size_t place, const Query& query, bool for_test) {
    inputs_.write(header_.size() + place * query.pixels.size(), std::as_bytes(std::span(query.pixels)));
    lines_[place] = fmt::format("{},{},{},{},{},{:d},{}\n", place + 1, guard::threat_names.of(query.method->threat),
                                query.method->name, guard::split_names.of(query.split(for_test)), query.source,
                                query.worked, classify(victim_.deployed, query.pixels));
    const std::scoped_lock lock(counting_);
    ++done_.by_class.at(static_cast<std::size_t>(query.method->threat));
  }

  ExportedQueries commit(const Gallery& gallery) {
    AtomicFile victim(done_.folder / victim_name);
    write_victim(victim_, gallery, victim);
    AtomicFile manifest(done_.folder / manifest_name);
    manifest.write(0, fmt::format("query,label,method,split,source,worked,answer\n{}", fmt::join(lines_, "")));
    manifest.commit_after(std::array{&victim, &inputs_});
    return done_;
  }

 private:
  const Victim& victim_;
  AtomicFile inputs_;
  std::string header_;
  std::vector<std::string> lines_;
  std::mutex counting_;
  ExportedQueries done_;
};

}  // namespace

ExportedQueries export_queries(const QueryExport& options, const fs::path& folder, const Runtime& runtime) {
  // This clears what a killed run left.
  if (fs::is_directory(folder) && !fs::exists(folder / manifest_name)) check_output(folder / manifest_name);
  for (const char* name : {manifest_name, inputs_name, victim_name}) {
    if (fs::exists(folder / name))
      throw Error((folder / name).string(),
                  "is there already, and a capture may depend on it; choose another folder, or remove it first");
  }
  const Gallery gallery(options.gallery);
  if (const Method* attack = options.traffic ? options.traffic->attack : nullptr;
      attack != nullptr && !attack->can_use(gallery))
    throw UsageError(fmt::format("the attack {0} needs its images; add --{0}", attack->name));
  const std::size_t clocks = longest_inference(options.victim.network ? longest_capture : paper_capture_clocks);
  if (const auto& network = options.victim.network;
      network && inference_clocks({*network, gallery.labelled.shape, gallery.labelled.classes()}) > clocks)
    throw UsageError(fmt::format("the network takes more than {}; make it smaller", counted(clocks, "clock")));
  make_folder(folder);
  check_output(folder / manifest_name);
  const Victim victim =
      options.victim_file.empty()
          ? make_victim(gallery.for_victims(), options.victim, clocks, victim_seed(options.seed, 0), runtime)
          : open_victim(options.victim_file, gallery, options.victim.min_accuracy, victim_seed(options.seed, 0));
  const Senders senders(gallery, victim, victim_seed(options.seed, 0), {.stop_requested = runtime.stop_requested});
  const QueryPlan plan(gallery, options.queries);
  const std::size_t count = options.traffic ? options.queries.count : plan.rows();
  const std::size_t parts = options.traffic ? divide_up(count, traffic_in_part) : plan.parts().size();
  Writer writer(folder, victim, gallery.labelled.shape, count);
  // Training and test queries are mixed too, so that a board's drift says nothing of either.
  const std::vector<std::uint32_t> places = Random(options.seed, Stream::shuffle).permutation(count);
  std::atomic<std::size_t> done = 0;
  parallel_for(runtime.threads, parts, [&](std::size_t index) {
    runtime.progress("Making queries", done, parts);
    if (const std::optional<Traffic>& traffic = options.traffic) {
      const std::size_t first = index * traffic_in_part;
      for (std::size_t place = first;
           const Query& query : send_traffic(senders, make_round(gallery, options.queries.disturbed, false), *traffic,
                                             first, std::min(traffic_in_part, count - first), options.seed))
        writer.put(place++, query, true);
    } else {
      const QueryPlan::Part& part = plan.parts()[index];
      for (std::size_t row = part.first_row; const Query& query : plan.send(part, senders, runtime))
        writer.put(places[row++], query, part.for_test);
    }
    ++done;
  });
  return writer.commit(gallery);
}

}  // namespace sidelight
