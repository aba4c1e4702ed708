"""How many traces reveal the key of a simulated AES device?"""

import sidelight

capture = sidelight.simulate_aes(traces=5000, seed=1)
traces, plaintexts, key = capture.traces, capture.plaintext, capture.key[0]

# A capture carries its own texts and key.
result = sidelight.evaluate(capture)
print(result)
result.save("aes.report.html")

# The same in steps, on plain arrays.
model = sidelight.Model(byte=2, leakage="sbox-hw").fit(traces[:4000], plaintexts[:4000], key=key)
probabilities = model.predict_proba(traces[4000:])

# These probabilities could come from any framework.
scored = sidelight.score(probabilities, plaintexts=plaintexts[4000:], key=key, byte=2)
print(f"Key byte 2 falls to {scored.bytes[0].traces_to_90} simulated traces.")
