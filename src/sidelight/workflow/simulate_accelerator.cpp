#include "sidelight/workflow/simulate_accelerator.hpp"

#include <fmt/format.h>

#include "sidelight/core/checkpoint.hpp"
#include "sidelight/core/hash.hpp"
#include "sidelight/core/parallel.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/core/version.hpp"
#include "sidelight/testbed/architecture.hpp"
#include "sidelight/testbed/victim_file.hpp"
#include "sidelight/traces/trace_set.hpp"
#include "sidelight/workflow/outputs.hpp"
#include "sidelight/workflow/query_table.hpp"

namespace sidelight {
namespace {

using namespace testbed;

class Generator {
 public:
  Generator(const AcceleratorSimulation& simulation, const Runtime& runtime)
      : simulation_(simulation),
        runtime_(runtime),
        gallery_(simulation.gallery),
        own_images_(gallery_.for_victims()),
        idle_(simulation.idle_readings.empty() ? std::vector<double>() : read_idle_readings(simulation.idle_readings)),
        boards_{Board(simulation.board, std::span(idle_).first(idle_.size() / 2)),
                Board(simulation.board, std::span(idle_).last(idle_.size() / 2))},
        plan_(gallery_, simulation.queries) {
    if (plan_.rows() * simulation.victims > max_traces) {
      throw UsageError("that makes more than " + counted(max_traces, "trace") + "; lower --queries or --victims");
    }
    choose_capture();
  }

  void run(const std::filesystem::path& out) {
    Checkpoint checkpoint(out, recipe());
    if (!simulation_.victims_folder.empty()) make_folder(simulation_.victims_folder);
    const std::size_t readings = divide_up(clocks_, simulation_.board.read_every);
    const QueryTable table(checkpoint, {simulation_.victims * plan_.rows(), readings}, own_images_.shape, description(),
                           sampling());
    done_ = checkpoint.inherited().size();
    // Each victim is trained on one thread, so several keep the threads busier than the parts of one do.
    const bool side_by_side = std::cmp_greater_equal(simulation_.victims, runtime_.threads);
    parallel_for(side_by_side ? runtime_.threads : 1, simulation_.victims,
                 [&](std::size_t index) { serve(index, side_by_side ? 1 : runtime_.threads, checkpoint, table); });
    runtime_.throw_if_cancelled();
    checkpoint.commit();
  }

 private:
  void choose_capture() {
    clocks_ = simulation_.clocks.value_or(paper_capture_clocks);
    std::size_t needed = 0;
    if (!simulation_.victim_file.empty())
      only_victim_ = open_victim(simulation_.victim_file, gallery_, simulation_.victim.min_accuracy,
                                 victim_seed(simulation_.seed, 0));
    if (const std::optional<nn::Network> network = only_victim_ ? only_victim_->network : simulation_.victim.network) {
      needed = shortest_capture(inference_clocks({*network, own_images_.shape, own_images_.classes()}));
      if (needed > simulation_.clocks.value_or(longest_capture)) {
        throw UsageError(fmt::format("the network needs a capture of {}, past the limit of {}; make it smaller{}",
                                     counted(needed, "clock"),
                                     with_commas(simulation_.clocks.value_or(longest_capture)),
                                     simulation_.clocks ? ", or raise --clocks" : ""));
      }
    } else if (simulation_.victims == 1) {
      needed = shortest_capture(count_clocks(only_victim_.emplace(train_victim(0, runtime_)).deployed));
    }
    if (needed > 0 && !simulation_.clocks) clocks_ = divide_up(needed, 1000) * 1000;
  }

  Sampling sampling() const {
    const std::size_t stride = simulation_.board.read_every;
    Sampling sampling{accelerator_hertz / stride, 1, boards_.front().sensor().routing().size() * Routing::taps};
    if (simulation_.board.capture == Capture::triggered) sampling.trigger_at = triggered_start(clocks_) / stride;
    return sampling;
  }

  Victim train_victim(std::size_t index, const Runtime& runtime) const {
    return make_victim(own_images_, simulation_.victim, longest_inference(clocks_),
                       victim_seed(simulation_.seed, index), runtime);
  }

  void serve(std::size_t index, int threads, Checkpoint& checkpoint, const QueryTable& table) {
    std::vector<std::size_t> missing;
    for (std::size_t part = index * plan_.parts().size(); part < (index + 1) * plan_.parts().size(); ++part) {
      if (!checkpoint.inherited().contains(part)) missing.push_back(part);
    }
    if (missing.empty()) return;
    const Runtime quiet{.stop_requested = runtime_.stop_requested};
    const Victim victim =
        only_victim_ ? *only_victim_ : train_victim(index, simulation_.victims == 1 ? runtime_ : quiet);
    if (!simulation_.victims_folder.empty()) save_victim(victim, gallery_, simulation_.victim_path(index));
    const std::uint64_t own_seed = victim_seed(simulation_.seed, index);
    const Senders senders(gallery_, victim, own_seed, quiet);
    parallel_for(threads, missing.size(), [&](std::size_t i) {
      const QueryPlan::Part& part = plan_.parts()[missing[i] % plan_.parts().size()];
      const std::size_t kind = part.for_test ? 1 : 0;
      std::vector<std::uint8_t> trace(divide_up(clocks_, simulation_.board.read_every));
      QueryTable::Batch batch(table, index * plan_.rows() + part.first_row, victim, index, part.for_test);
      std::size_t row = part.first_row;
      for (const Query& query : plan_.send(part, senders, runtime_)) {
        runtime_.throw_if_cancelled();
        // The seed follows from the row, and the queries come in random order.
        const std::uint64_t seed = Random(own_seed, Stream::simulated_trace, row++)();
        batch.add(query, capture(victim.deployed, query.pixels, boards_.at(kind), seed, trace), trace);
      }
      batch.write_fields();
      checkpoint.finish(missing[i]);
      runtime_.progress("Simulating", ++done_, simulation_.victims * plan_.parts().size());
    });
  }

  std::string description() const {
    const BoardSettings& board = simulation_.board;
    const char* noise = idle_.empty() ? "modelled" : "recorded";
    const bool poisoned = only_victim_ ? only_victim_->poisoned : simulation_.victim.poisoned;
    return fmt::format(
        "simulated accelerator: {} on {}, sensor {}, {} capture read every {}, full load {} counts, {} noise, seed {}",
        counted(simulation_.victims, poisoned ? "backdoored victim" : "clean victim"),
        std::filesystem::path(own_images_.name).filename().string(), place_names.of(board.place),
        capture_names.of(board.capture), board.read_every == 1 ? "clock" : counted(board.read_every, "clock"),
        board.full_load, board.noiseless ? "no" : noise, simulation_.seed);
  }

  // Everything on which the file depends.
  std::string recipe() const {
    const VictimOptions& victim = simulation_.victim;
    Hash hash;
    hash.add(gallery_.hash());
    if (only_victim_ && !simulation_.victim_file.empty()) {
      for (const float weight : only_victim_->trained.parameters) hash.add(std::bit_cast<std::uint32_t>(weight));
    }
    for (const double reading : idle_) hash.add(static_cast<std::uint64_t>(reading));
    for (const char c : description()) hash.add(static_cast<unsigned char>(c));
    return fmt::format("{} {} {} {} {} {} {} {} {:x}", version, victim.network ? nn::describe(*victim.network) : "",
                       victim.epochs, victim.min_accuracy, plan_.rows(), simulation_.queries.test_share,
                       simulation_.queries.disturbed, clocks_, hash.value());
  }

  const AcceleratorSimulation& simulation_;
  const Runtime& runtime_;
  Gallery gallery_;
  Images own_images_;
  std::vector<double> idle_;
  // Both for training, then for tests.
  std::array<Board, 2> boards_;
  QueryPlan plan_;
  std::size_t clocks_ = 0;
  std::optional<Victim> only_victim_;
  std::atomic<std::size_t> done_ = 0;
};

}  // namespace

std::vector<std::filesystem::path> AcceleratorSimulation::inputs() const {
  std::vector<std::filesystem::path> paths{gallery.images, gallery.labels, idle_readings, victim_file};
  paths.insert(paths.end(), gallery.surrogates.begin(), gallery.surrogates.end());
  return paths;
}

void simulate_accelerator(const AcceleratorSimulation& simulation, const std::filesystem::path& out,
                          const Runtime& runtime) {
  try {
    Generator(simulation, runtime).run(out);
  } catch (const Cancelled&) {
    throw Cancelled("the same command will carry on from here");
  }
}

}  // namespace sidelight
