#pragma once

#include "sidelight/study/settings.hpp"
#include "sidelight/testbed/evasion.hpp"
#include "sidelight/workflow/guard/train.hpp"
#include "sidelight/workflow/simulate_accelerator.hpp"

namespace sidelight::study {

enum class DetectorKind { standard, uniguard, feature_squeezing, kernel_density };
enum class Adaptation { none, benign, labelled };

// One detector, trained on the testbed and then tested, perhaps after its sensor has moved, or attacked.
struct GuardJob {
  AcceleratorSimulation simulation{};
  DetectorKind detector = DetectorKind::standard;
  // Only for the paper's detector.
  guard::PaperOptions paper{};
  GuardTraining training{};
  bool learns_disturbed = true;
  bool learns_attacks = true;

  std::optional<testbed::Place> moved_to{};
  Adaptation adaptation = Adaptation::none;
  // The traces from the new place, as a share of those of training.
  double adaptation_share = 0.1;

  // The attack that tries to pass as benign, if any.
  const testbed::Method* evader = nullptr;
  testbed::EvasionOptions evasion{};
  // After how many iterations, evenly spaced, the input is tried, and how often.
  std::size_t scored_iterations = 32;
  std::size_t repeats = 100;

  bool uses_sensor() const { return detector == DetectorKind::standard || detector == DetectorKind::uniguard; }
  // The traces at the place to which the sensor moved: the few for adaptation, and as many for tests as before.
  AcceleratorSimulation moved() const;
};

Subject guard_subject();
GuardJob guard_job_from(const Json& settings);

// All that decides each, but the content of the images.
Json essence_of(const AcceleratorSimulation& simulation);
Json essence_of_detector(const GuardJob& job);
Json essence_of(const GuardJob& job);

}  // namespace sidelight::study
