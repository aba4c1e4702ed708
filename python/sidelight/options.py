"""The keywords of each call. They are the program's options, with `_` for `-`; docs/commands.md gives their meaning."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from numpy.typing import ArrayLike

from .capture import Path, Values


class Watched(TypedDict, total=False):
    progress: bool | Callable[[str, float], object]
    """Whether to show it on standard error, or what to call with the stage and the share of it that is done."""


class Machine(Watched, total=False):
    threads: int | None
    memory: int | None


class Seeded(Machine, total=False):
    seed: int | None


class Device(TypedDict, total=False):
    device: str | None


class Output(TypedDict, total=False):
    out: Path | None


class Spread(Output, total=False):
    scheduler: Any
    """A Dask client, a cluster, or a scheduler's address."""


class Reading(TypedDict, total=False):
    array: str | None
    transpose: bool
    dtype: str | None
    samples: int | None
    skip: int | None


class Known(Reading, total=False):
    plaintexts: Values | None
    ciphertexts: Values | None
    keys: Values | None
    key: str | bytes | ArrayLike | None
    fields: Mapping[str, Values] | None
    decrypt: bool


class Transformed(TypedDict, total=False):
    window: str | slice | tuple[int, int] | None
    transform: str | Sequence[str] | None


class Aimed(TypedDict, total=False):
    byte: int | str | Iterable[int] | None
    leakage: str | None
    target: str | Sequence[str] | None
    tables: Mapping[str, Path] | None


class Masked(Aimed, total=False):
    mask: str | Sequence[str] | None


class Examined(Known, Transformed, Machine, total=False):
    max_traces: int | None


class Labelled(Examined, total=False):
    labels: Values | None


class Info(Labelled, Output):
    pass


class Read(Labelled, Aimed):
    pass


class Align(Labelled, total=False):
    reference: str | slice | tuple[int, int] | None
    elastic: bool
    max_shift: int | None


class Snr(Labelled, Masked, Spread):
    pass


class TTest(Labelled, Aimed, Spread, total=False):
    order: Literal[1, 2, 3] | None
    false_alarms: float | str | None


class Cpa(Examined, Aimed, Spread, total=False):
    order: Literal[1, 2] | None
    points: int | None


class Learning(Seeded, Device, total=False):
    network: str | None
    epochs: int | None
    batch_size: int | None
    learning_rate: float | None


class Profiling(Learning, Transformed, Masked, total=False):
    effort: int | None
    loss: Literal["cross-entropy", "cer", "cer-shuffled", "ranking"] | None
    balance: Literal["none", "class-weights", "smote"] | None
    shift: int | None
    schedule: Literal["constant", "one-cycle"] | None
    weight_decay: float | None
    average: bool


class Parted(Known, total=False):
    attack_traces: int | None


class Scoring(Parted, Output, total=False):
    likelihood: Literal["key", "label"] | None
    max_traces: int | None
    draws: int | None


class Evaluate(Profiling, Scoring, total=False):
    fold: int | None
    save_model: Path | None


class Attack(Scoring, Seeded, Device, total=False):
    byte: int | str | Iterable[int] | None


class Foreign(Aimed, total=False):
    balanced: bool


class Score(Scoring, Seeded, Foreign):
    pass


class Import(Foreign, total=False):
    mean: float | Values | None
    deviation: float | Values | None


class Predict(Reading, Machine, Device):
    pass


class Enrolling(Learning, total=False):
    benign: str | int | None
    false_alarms: float | str | None
    test_share: float | None
    transform: str | Sequence[str] | None
    layers: int | None
    units: int | None
    window: int | None
    steps: int | None


class Queries(Reading, total=False):
    leave_out: str | Iterable[str] | None


class Judge(Reading, Machine, total=False):
    allow_measured: bool
    false_alarms: float | str | None


class Test(Queries, Seeded, Output, total=False):
    allow_measured: bool
    false_alarms: float | str | None


class Explain(Queries, Seeded, Output, total=False):
    allow_measured: bool


class Adapt(Queries, Seeded, Device, total=False):
    false_alarms: float | str | None


class Watch(TypedDict, total=False):
    allow_measured: bool
    rate: float | None
    trigger_every: int | None
    silence: float | None
    false_alarms: float | str | None
    false_incidents: float | str | None
    period: int | None
    average: int | None
    delays: str | None
    readings: int | None
    queries: Path | None
    seed: int | None


class Study(Machine, Device, Spread, total=False):
    data: Path | None


class SimulateAes(Seeded, Output, total=False):
    preset: Literal["plain", "ascad", "aes-rd"] | None
    traces: int | None
    samples: int | None
    leak: str | None
    byte: int | str | Iterable[int] | None
    masked: bool
    noise: float | None
    delay: int | None
    desync: int | None
    key: str | bytes | ArrayLike | None
    random_keys: bool


class SimulateAccelerator(Seeded, Output, total=False):
    images: Path | None
    image_labels: Path | None
    min_accuracy: float | None
    epochs: int | None
    poisoned: bool
    victims: int | None
    network: str | None
    victim: Path | None
    save_victims: Path | None
    queries: int | None
    test_share: float | None
    disturbed: bool
    fashion: Path | None
    cifar10: Path | None
    cifar100: Path | None
    place: str | None
    full_load: float | None
    idle_readings: Path | None
    noiseless: bool
    capture: str | None
    clocks: int | None
    read_every: int | None
