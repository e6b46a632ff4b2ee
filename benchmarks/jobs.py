"""What is timed: each job as a command, as a Python call and, where one can do it, by a peer.

Further jobs are in the modules `jobs_TOPIC.py`, which `bench.py` finds by name. Each has `JOBS`,
and may have `GENERATED` and `OUTPUTS`. Its inputs are made by `inputs_TOPIC.py [SHARED]`, if there
is one, after those of `inputs.py` and in the same folder.
"""

from dataclasses import dataclass
from pathlib import Path

READER = f"{Path(__file__).with_name('reader.py').absolute()}:Reader"
GENERATED = ("demo", "small-otb")  # the inputs that need no real data


@dataclass(frozen=True)
class Peer:
    """Another way to do a job.

    Attributes:
        name: One of `peers.REQUIREMENTS`, or `peers.OURSELVES` for another trackbench command.
        proof: Matches a file that shows the job was done, since a peer may fail with status 0.
        script: The file in this folder that gets the `arguments`; by default `peer_NAME.py`.
    """

    name: str
    arguments: str
    proof: str | None = None
    script: str | None = None


@dataclass(frozen=True)
class Job:
    """A command, the same as a Python call, and their targets. They run in the input `folder`.

    Attributes:
        least_ratio: How many times as fast as the peer the command must be.
        least_speedup: The same beside the earlier release, for both the command and the call.
            Without it, neither may be more than a tenth slower than in that release.
        is_new: The earlier release cannot do the job.
        environment: One of `peers.REQUIREMENTS`, which the command is given as `--python`.
    """

    title: str
    folder: str
    command: str
    call: str | None = None
    peer: Peer | None = None
    least_ratio: float | None = None
    most_seconds: float | None = None
    most_mb: float | None = None
    least_speedup: float | None = None
    is_new: bool = False
    environment: str | None = None


# Everything that a job writes is here, and is deleted before each timing.
OUTPUTS = ("out", "running/results", "*/cache", "scoring/analysis", "scoring/reports")

RUN_OTB = (
    f"run --tracker '{READER}' --dataset otb100 --results out",
    f"run('{READER}', 'otb100', results='out')",
    Peer("got10k", "run", "out/OTB2015/Reader/*.txt"),
)
EVALUATE_OTB = (f"{RUN_OTB[0]} --in-process", "evaluate(Reader(), 'otb100')")
SCORE_OTB = ("score otb100", "score('otb100')", Peer("got10k", "score", "out/*/*/*.json"))
PLOT_OTB = ("plot otb100 --out out", "plot('otb100', 'out')")
REPORT_OTB = (
    "report otb100 --out out/a.html --thumbnails 0",
    "write_report('otb100', 'out/a.html', thumbnails=0)",
)
SCORE_VOT = ("score vot2017", "score('vot2017')")
SCORE_LASOT = ("score lasot", "score('lasot')")
TABLE = ("score otb100 --intervals --format latex", "table('otb100', 'latex', intervals=True)")
PACK = "pack otb100 --style got10k --out out --tracker"
SWEEP = f"sweep --tracker '{READER}' --dataset otb100 --results out --set column=0,1"
VOT_SCORES = Peer("vot", "analysis --workspace scoring --format json", "scoring/analysis/*")


def resets(dataset: str) -> tuple[str, str, Peer]:
    return (
        f"run --tracker '{READER}' --dataset {dataset} --experiment baseline --results out",
        f"run('{READER}', '{dataset}', experiment='baseline', results='out')",
        Peer("vot-resets", "evaluate --workspace running Reader", "running/results/*/*/*/*_003.*"),
    )


def compare(a: str, b: str) -> tuple[str, str]:
    return f"compare otb100 {a} {b}", f"compare('otb100', '{a}', '{b}')"


def show(sequence: str) -> tuple[str, str]:
    return f"show otb100 {sequence} --out out/a.mp4", f"show('otb100', '{sequence}', 'out/a.mp4')"


def track(video: str) -> tuple[str, str]:
    return (
        f"track datasets/{video} --tracker static --box 9,9,50,50 --out out",
        f"track('datasets/{video}', 'static', (9, 9, 50, 50), 'out')",
    )


JOBS = [
    Job("`score` 9 trackers on OTB-100", "otb-9", *SCORE_OTB, least_ratio=2),
    Job("`score` 5 trackers on VOT2017, with EAO", "vot-5", *SCORE_VOT, VOT_SCORES, least_ratio=5),
    Job("`run` on 29,970 real OTB frames", "long-otb", *RUN_OTB, least_ratio=2),
    Job(
        "`run` with resets, 3 times 5 VOT2017 sequences", "real", *resets("vot2017"), least_ratio=3
    ),
    Job("`--help`", "demo", "--help", peer=Peer("vot", "--help"), least_ratio=2),
    Job("`score` a quarter of LaSOT", "lasot-quarter", *SCORE_LASOT),
    Job("`score` LaSOT, 685,000 frames", "reference", *SCORE_LASOT, most_mb=1000),
    Job("`score` 100 trackers on VOT2017", "vot-100", *SCORE_VOT, most_mb=1000, least_speedup=2),
    Job("`plot` 11 trackers on OTB-100", "otb-11", *PLOT_OTB, least_speedup=3),
    Job("`report` 11 trackers on OTB-100", "otb-11", *REPORT_OTB, most_seconds=10),
    Job("`run --in-process` and `evaluate`, 3,330 frames", "real", *EVALUATE_OTB),
    Job("`score --intervals` and `table`, 11 trackers", "otb-11", *TABLE),
    Job("`compare` on OTB-100", "otb-11", *compare("MDNet", "CCOT")),
    Job("`pack` OTB-100", "otb-11", f"{PACK} CCOT"),
    Job("`sweep` 2 values on 3,330 frames", "real", SWEEP),
    Job("`show` 500 real frames", "real", *show("Girl")),
    Job("`track` 500 real frames", "real", *track("otb100/Girl")),
    Job("`data check` 3,330 frames", "real", "data check otb100"),
    Job("`run`, small", "small-otb", *RUN_OTB),
    Job("`run` with resets, small", "demo", *resets("demo")),
    Job("`run --in-process` and `evaluate`, small", "small-otb", *EVALUATE_OTB),
    Job("`score`, small", "small-otb", *SCORE_OTB),
    Job(
        "`score` with EAO, small",
        "demo",
        "score demo --experiment baseline",
        "score('demo', experiment='baseline')",
        VOT_SCORES,
    ),
    Job("`score --intervals` and `table`, small", "small-otb", *TABLE),
    Job("`compare`, small", "small-otb", *compare("static", "opencv-kcf")),
    Job("`plot`, small", "small-otb", *PLOT_OTB),
    Job("`report`, small", "small-otb", *REPORT_OTB),
    Job(
        "`report` with EAO, small",
        "demo",
        "report demo --experiment baseline --out out/a.html",
        "write_report('demo', 'out/a.html', experiment='baseline')",
        Peer("vot", "report --workspace scoring --format html", "scoring/reports/*/*.html"),
        least_ratio=1,
    ),
    Job("`pack`, small", "small-otb", f"{PACK} static"),
    Job("`sweep`, small", "small-otb", SWEEP),
    Job("`show`, small", "small-otb", *show("Basketball")),
    Job("`track`, small", "demo", *track("demo/blur")),
    Job("`data check`, small", "demo", "data check demo"),
    Job("`data fetch demo`", "demo", "data fetch demo --data out"),
    Job(
        "`check`",
        "demo",
        f"check '{READER}'",
        peer=Peer("vot-resets", "--registry running/trackers.ini test Reader"),
    ),
    Job("`list`", "demo", "list"),
]
