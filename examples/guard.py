"""Which queries to a simulated accelerator are attacks?"""

import sidelight

capture = sidelight.simulate_accelerator(network="conv2d(10,3) relu maxpool2d(2)", queries=1800)
training, unseen = capture[capture.split == "training"], capture[capture.split == "test"]

detector = sidelight.Detector(false_alarms=0.02).fit(training)
result = detector.test(unseen)
print(result)
result.save("guard.report.html")

alarms = detector.alarms(unseen)
print(f"Alarms on simulated attacks: {alarms[unseen.label != 'benign'].mean():.0%}")
