from pathlib import Path

import h5py
import numpy as np
import pytest

from frameworks import predicted
from harness import KEY, SBOX, capture, refusal, result, run, shared

keras = pytest.importorskip("keras")
layers = keras.layers
pytestmark = pytest.mark.filterwarnings("ignore")


def saved(shape, *stack, functional=False):
    if functional:
        values = start = keras.Input(shape)
        for layer in stack:
            values = layer(values)
        network = keras.Model(start, values)
    else:
        network = keras.Sequential([keras.Input(shape), *stack])
    random = np.random.default_rng(0)
    for weights in network.weights:
        if "seed" not in weights.name:
            noise = random.normal(0, 0.1, weights.shape)
            weights.assign(weights.numpy() + (abs(noise) if "variance" in weights.name else noise))
    network.save("network.h5")
    return network


def softmax(classes=9):
    return layers.Dense(classes, activation="softmax")


@pytest.mark.parametrize(("name", "parameters"), [("ascad_desync0", 16_952), ("aes_rd", 12_648)])
def test_published_models_match_keras(name, parameters):
    path = shared(f"data/models/{name}.h5")
    network = keras.models.load_model(path, compile=False)
    traces = np.random.default_rng(0).random((40, network.input_shape[1]), np.float32)
    if name == "ascad_desync0":
        measured = next(iter(np.load(shared("data/models/ascad-10-traces.npz")).values()))
        traces[:10] = (measured - measured.min()) / np.ptp(measured.astype(float))
    manifest = result("model", "import", path, "--out", "model.h5")
    assert manifest["predictors"][0]["members"][0]["trainable_parameters"] == parameters
    assert predicted("model.h5", traces) == pytest.approx(network.predict(traces[..., None], verbose=0), abs=1e-5)


NETWORKS = {
    "mlp": lambda: (
        (41,),
        layers.Dense(7, activation="selu"),
        layers.Dropout(0.5),
        layers.Dense(5, use_bias=False),
        layers.BatchNormalization(scale=False),
        layers.ELU(),
        softmax(),
    ),
    "one layer": lambda: ((41,), softmax(256)),
    "valid": lambda: (
        (41, 1),
        layers.Conv1D(3, 4, strides=2, activation="relu"),
        layers.MaxPooling1D(4),
        layers.Flatten(),
        softmax(),
    ),
    "same": lambda: (
        (41, 1),
        layers.AveragePooling1D(2),
        layers.Conv1D(3, 6, strides=3, padding="same"),
        layers.LeakyReLU(),
        layers.BatchNormalization(epsilon=1e-5),
        layers.Flatten(),
        softmax(),
    ),
    "dilated": lambda: (
        (41,),
        layers.Reshape((-1, 1)),
        layers.BatchNormalization(),
        layers.Conv1D(3, 3, dilation_rate=4, padding="same", activation="gelu"),
        layers.GlobalAveragePooling1D(),
        softmax(),
    ),
    "flat norm": lambda: (
        (41, 1),
        layers.Rescaling(0.5, 2),
        layers.Conv1D(2, 3, activation="tanh"),
        layers.Flatten(),
        layers.BatchNormalization(),
        layers.Dense(9),
        layers.Softmax(),
    ),
    "no dense": lambda: (
        (41, 1),
        layers.Conv1D(9, 3, activation="swish"),
        layers.GlobalMaxPooling1D(),
        layers.Activation("softmax"),
    ),
    "recurrent": lambda: (
        (41, 1),
        layers.Dense(3, activation="leaky_relu"),
        layers.Bidirectional(layers.GRU(4, return_sequences=True)),
        layers.LayerNormalization(),
        layers.Flatten(),
        softmax(),
    ),
    "column": lambda: (
        (41, 1, 1),
        layers.Conv2D(3, (5, 1), activation="sigmoid"),
        layers.AveragePooling2D((2, 1)),
        layers.Flatten(),
        softmax(),
    ),
}


@pytest.mark.parametrize("name", NETWORKS)
def test_layers_match_keras(name):
    shape, *stack = NETWORKS[name]()
    network = saved(shape, *stack, functional=len(name) % 2)
    traces = np.random.default_rng(1).normal(size=(20, 41)).astype(np.float32)
    result("model", "import", "network.h5", "--out", "model.h5")
    assert predicted("model.h5", traces) == pytest.approx(
        network.predict(traces.reshape(-1, *shape), verbose=0), abs=1e-5
    )


def test_one_sigmoid_is_a_bit_and_the_input_is_scaled_as_told():
    network = saved((41,), layers.Dense(4, activation="relu"), layers.Dense(1, activation="sigmoid"))
    traces = np.random.default_rng(1).integers(-99, 99, (20, 41), np.int8)
    np.savetxt("mean.txt", traces.mean(0))
    assert "--leakage" in refusal("model", "import", "network.h5", "--out", "model.h5")
    result(
        "model",
        "import",
        "network.h5",
        "--leakage",
        "sbox-bit0",
        "--mean",
        "mean.txt",
        "--deviation",
        50,
        "--out",
        "model.h5",
    )
    expected = network.predict((traces - traces.mean(0)) / 50, verbose=0)
    assert predicted("model.h5", traces)[:, 1:] == pytest.approx(expected, abs=1e-5)


def test_a_network_trained_in_keras_finds_the_key():
    profiling, attacked = capture(3000, key=None), capture(300, seed=1)
    keras.utils.set_random_seed(0)
    network = keras.Sequential([keras.Input((32,)), layers.Rescaling(1 / 8, -8), softmax()])
    network.compile(keras.optimizers.Adam(0.02), "sparse_categorical_crossentropy")
    labels = np.bitwise_count(SBOX[profiling.plaintext[:, 3] ^ profiling.key[:, 3]])
    network.fit(profiling.traces, labels, batch_size=200, epochs=6, verbose=0)
    network.save("network.h5")
    result("model", "import", "network.h5", "--out", "model.h5")
    assert "--byte" in refusal("attack", "model.h5", attacked.save("attack.ets"))
    found = result("attack", "model.h5", "attack.ets", "--byte", 3)
    assert (found["leakage_found"], found["key"][6:8]) == (True, KEY[6:8])
    missed = result("attack", "model.h5", "attack.ets", "--byte", 4)
    assert not missed["leakage_found"]
    assert "Only network.h5 was tried" in missed["notes"][0]
    assert "Imported from  network.h5" in run("model", "show", "model.h5").stdout


@pytest.mark.parametrize(
    ("layer", "words"),
    [
        (lambda: layers.LSTM(3, name="memory"), "LSTM ('memory')"),
        (lambda: layers.Conv1D(2, 3, padding="causal"), "causal"),
        (lambda: layers.MaxPooling1D(3, strides=2), "stride"),
        (lambda: layers.Activation("softplus"), "softplus"),
        (lambda: layers.ReLU(max_value=6), "maximum"),
        (lambda: layers.BatchNormalization(axis=1), "axis"),
        (lambda: layers.Bidirectional(layers.GRU(2)), "return_sequences"),
    ],
)
def test_an_unsupported_layer_is_named(layer, words):
    saved((41, 1), layer(), layers.Flatten(), softmax())
    assert words in refusal("model", "import", "network.h5", "--out", "model.h5")
    assert not Path("model.h5").exists()


def test_other_files_are_told_apart():
    start = keras.Input((9,))
    network = keras.Model(start, softmax()(layers.Add()([start, layers.Dense(9)(start)])))
    network.save("branched.h5")
    network.save("network.keras")
    network.save_weights("only.weights.h5")
    Path("cut.h5").write_bytes(Path("branched.h5").read_bytes()[:5000])
    saved((9,), softmax())
    with h5py.File("network.h5", "r+") as file:
        file.attrs["model_config"] = file.attrs["model_config"].replace('"units": 9', '"units": 8')
    with h5py.File("deep.h5", "w") as file:
        file.attrs["model_config"] = "[" * 500_000 + "]" * 500_000
    causes = {"branched.h5": "Add", "network.keras": "model.save", "only.weights.h5": "only weights"}
    for name, cause in (causes | {"cut.h5": "truncated", "deep.h5": "nested", "network.h5": "do not fit"}).items():
        assert cause in refusal("model", "import", name, "--out", "model.h5")
    assert "measured" in refusal("model", "import", "network.h5", "--out", "branched.h5")
