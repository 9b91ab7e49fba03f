"""The report on a run: one HTML page, which loads nothing and runs no script."""

from base64 import b64encode
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from html import escape

from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from robocsl.config.scene import ASK
from robocsl.mission.overview import Overview, kept
from robocsl.mission.results import summarise
from robocsl.storage.history import History
from robocsl.storage.pictures import pictures_of
from robocsl.storage.records import UNFINISHED, Record
from robocsl.storage.room_map import StoredRoom, load_room
from robocsl.ui.report import shift
from robocsl.ui.report.blocks import Block, Cell, Grid, TreeNode, count, printable
from robocsl.ui.report.home_map import LEGEND, home_svg
from robocsl.ui.report.learners import explain_learner
from robocsl.ui.report.plots import scores
from robocsl.ui.report.plots.diagrams import draw_blocks
from robocsl.ui.report.plots.figures import figure_style, new_figure, to_svg
from robocsl.ui.report.plots.paths import RobotAndScene, paths_figure
from robocsl.ui.report.plots.profiles import profiles_figure, sweeps_by_measurement
from robocsl.ui.report.room import room_objects, room_summary
from robocsl.ui.report.runs import latest_learner
from robocsl.ui.report.sensors import latest_frames, sensor_tables
from robocsl.ui.report.wording import verdict

_MAX_PATHS = 12
"""How many objects' paths are overlaid in one figure."""
_MAX_PROFILES = 3
"""How many measurements have their sonar profiles drawn."""
_MAX_OBJECT_ROWS, _MAX_PICTURES = 500, 60

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1f2933; background: #fff;
       max-width: 1000px; margin: 2em auto; padding: 0 1em; }
h1, p { overflow-wrap: anywhere; }
h2 { margin-top: 1.8em; border-bottom: 1px solid #e4e7eb; }
.figures { display: flex; flex-wrap: wrap; gap: 1em; align-items: flex-start; }
.figures, details { overflow-x: auto; }
svg { flex: none; }
.home svg { width: 100%; max-height: 90vh; background: #e4e7eb; }
figure { margin: 0; font-size: 13px; }
summary { cursor: pointer; font-weight: 600; }
table { border-collapse: collapse; font-size: 13px; }
th, td { padding: 2px 8px; text-align: left; border-bottom: 1px solid #e4e7eb; }
.number { text-align: right; }
.matrix td, .matrix th { text-align: center; border: 1px solid #e4e7eb; }
"""


@figure_style()
def run_page(
    history: History, setup: RobotAndScene | None, on_section: Callable[[str], None]
) -> str:
    """Return the page's HTML. `on_section` is called with each heading as its section is begun."""
    robot = f"simulated {history.robot}" if history.simulated else history.robot
    title = _escape(f"A run of the {robot}")
    parts = [
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">",
        f"<title>{title}</title><style>{_STYLE}</style></head><body><h1>{title}</h1>",
        *map(_block, shift.overview(history)),
    ]
    home, room = kept(history.path.parent, history), load_room(history.path.parent)
    heading = f"The {'room' if room else 'home'} from above"
    sections = {heading: _from_above(home, room, history)} if home else {}
    for heading, content in (sections | _sections(history, setup)).items():
        on_section(heading)
        parts += [f"<h2>{heading}</h2>", *content]
    return "\n".join([*parts, "</body></html>\n"])


def _sections(history: History, setup: RobotAndScene | None) -> dict[str, Iterable[str]]:
    stops = [_block(shift.stops(history), is_open=True)]
    if not history.records:  # a robot may search a room and find nothing, or get lost first
        return {"Stops": stops}
    sonar = {"The path from above": _paths(history, setup), "Sonar profiles": _profiles(history)}
    has_other_sensors = any(context.trace.sensed for context in history.details)
    return {
        "What went where": [_block(shift.destinations(history), is_open=True)],
        "Open questions": [_block(shift.questions(history), is_open=True)],
        "Stops": stops,
        "Learning curve": _learning_curve(history),
        "Where the seconds went": _seconds([r for r in history.records if r.grasp != UNFINISHED]),
        "Confusions": _confusion_matrix(history.records),
        **({"Pictures": _pictures(history)} if history.labels_are_kinds else sonar),
        **({"Other sensors": _other_sensors(history)} if has_other_sensors else {}),
        "What it has learned": _learned(history),
        "Objects": _objects(history),
    }


def _summary(history: History) -> str:
    decided = [record for record in history.records if record.consulted != "teleop"]
    from_teleop = len(history.records) - len(decided)
    text = f"{count(from_teleop, 'example')} came from teleop. " if from_teleop else ""
    if not decided:
        return _paragraph(text + "No learner has run yet.")
    learners, verdicts = ", then ".join(history.learners), Counter(map(verdict, decided))
    tally = ", ".join(f"{number} {name}" for name, number in verdicts.most_common())
    text += f"{learners} met {count(len(decided), 'object')}: {tally}."
    if (figures := summarise(decided, 0))["objects"]:
        text += (
            " On average an object took {mean_sensing_seconds:.1f} s of travel and sensing, and "
            "cost {mean_cost:.1f}. Of the grasps, {grasps_held} of {grasps_tried} held."
        ).format(**figures)
    return _paragraph(text)


def _from_above(home: Overview, room: StoredRoom | None, history: History) -> Iterator[str]:
    yield f'<div class="home">{home_svg(home, history, thumbnails=True)}</div>'
    yield _paragraph(LEGEND)
    if room is not None:
        yield _paragraph(room_summary(room))
    if room is not None and room.objects:
        yield _block(room_objects(room, history), is_open=True)


def _learning_curve(history: History) -> Iterator[str]:
    yield _summary(history)
    pairs = zip(history.numbers, history.records, strict=True)
    if decided := {number: record for number, record in pairs if not record.skipped}:
        figure, axes = new_figure(6.5, 2.4)
        scores.draw_learning_curve(axes, decided)
        yield _figures({"Each object's cost": figure})
    else:
        yield _paragraph("Every object was skipped.")


def _seconds(records: Sequence[Record]) -> Iterator[str]:
    yield _paragraph(
        "Travel includes centring on the object. Readings to learn were taken after the decision. "
        "Grasps are no part of an object's cost."
    )
    charts = {
        "Seconds an object, by activity": scores.seconds_by_activity(records),
        "Seconds an object, by measurement with its travel": scores.seconds_by_measurement(records),
    }
    yield _figures({title: scores.bar_chart(title, means) for title, means in charts.items()})


def _confusion_matrix(records: Sequence[Record]) -> Iterator[str]:
    counts = Counter(
        (record.label, record.decision or ASK)
        for record in records
        if record.label is not None and record.consulted != "teleop"
    )
    if not counts:
        yield _paragraph("No decision has a label to be scored against.")
        return
    labels = sorted({label for label, _ in counts})
    decisions = labels + sorted({decision for _, decision in counts} - set(labels))
    largest = max(counts.values())

    def cell(label: str, decision: str) -> str:
        if not (number := counts[label, decision]):
            return "<td></td>"
        outcome = {ASK: "asked", label: "right"}.get(decision, "wrong")
        opacity = 0.2 + 0.4 * number / largest
        shade = to_hex((scores.VERDICT_COLOURS[outcome], opacity), keep_alpha=True)
        return f'<td style="background: {shade}">{number}</td>'

    yield '<div class="figures"><table class="matrix">'
    yield f'<tr><th rowspan="2">label</th><th colspan="{len(decisions)}">decided</th></tr>'
    yield f"<tr>{''.join(f'<th>{_escape(decision)}</th>' for decision in decisions)}</tr>"
    for label in labels:
        cells = "".join(cell(label, decision) for decision in decisions)
        yield f"<tr><th>{_escape(label)}</th>{cells}</tr>"
    yield "</table></div>"


def _paths(history: History, setup: RobotAndScene | None) -> Iterator[str]:
    if setup is None:
        note = "Without --robot the ways are unknown, so straight lines join the viewpoints."
    elif setup[0].base is None:
        note = "This robot has no base: a viewpoint is where a base would have stood."
    else:
        note = "The ways between viewpoints are planned again; they are not odometry."
    yield _paragraph(
        "Sensing only, with each object's heading along x. Several objects are laid over each "
        f"other, so a path may cross another's obstacle. {note}"
    )
    traces = [context.trace for context in history.details]
    size = max(1, min(_MAX_PATHS, len(traces) // 2))
    groups = {f"The first {count(size, 'object')}": traces[:size]}
    if len(traces) > 1:
        groups[f"The last {count(size, 'object')}"] = traces[-size:]
    yield _figures({title: paths_figure(title, own, setup) for title, own in groups.items()})


def _profiles(history: History) -> Iterator[str]:
    found = sweeps_by_measurement(history)
    kinds = sorted({kind for sweeps in found.values() for kind in sweeps})
    yield _paragraph(
        "Raw ranges of the most used measurements: the latest sweeps of each kind. A gap is no "
        "echo, or one off the scale."
        if found
        else "No pings were recorded."
    )
    for name, sweeps in list(found.items())[:_MAX_PROFILES]:
        yield f"<h3>{_escape(name)}</h3>"
        yield _figures({f"Ranges heard by {name}": profiles_figure(sweeps, kinds)})


def _other_sensors(history: History) -> Iterator[str]:
    yield _paragraph("The mean and the standard deviation of each feature, by kind of object.")
    yield from (_block(table, is_open=True) for table in sensor_tables(history))
    figures = (
        f'<figure><img src="{url}" alt=""><figcaption>{_escape(caption)}</figcaption></figure>'
        for caption, url in latest_frames(history).items()
    )
    yield f'<div class="figures">{"".join(figures)}</div>'


def _pictures(history: History) -> Iterator[str]:
    """Open questions come first, and then the latest objects."""
    figures = []
    for record in sorted(history.records, key=lambda r: (not r.is_open_question, -r.number))[
        :_MAX_PICTURES
    ]:
        if paths := pictures_of(history.path.parent, record):
            jpeg = b64encode(paths.get("near", next(iter(paths.values()))).read_bytes()).decode()
            fate = record.question if record.is_open_question else record.bin or "left"
            caption = _escape(f"{record.number}. {record.taught or record.decision or '?'}: {fate}")
            figures.append(
                f'<figure style="width: 140px"><img src="data:image/jpeg;base64,{jpeg}" alt="" '
                f'width="140"><figcaption>{caption}</figcaption></figure>'
            )
    yield f'<div class="figures">{"".join(figures)}</div>'


def _learned(history: History) -> Iterator[str]:
    if history.learners:
        yield from map(_block, explain_learner(*latest_learner(history)))
    else:
        yield _paragraph("Nothing yet. The first learner that runs here is taught these examples.")


def _objects(history: History) -> Iterator[str]:
    columns = ["#", "kind", "label", "decided", "verdict", "readings", "seconds", "cost"]
    columns += ["action", "grasp", "bin"]
    records = list(zip(history.numbers, history.records, strict=True))[-_MAX_OBJECT_ROWS:]
    rows: list[list[Cell]] = [
        [
            *(number, r.kind, r.label, ASK if r.asked else r.decision, verdict(r)),
            *(len(r.readings), round(r.sensing_seconds), round(r.cost.total)),
            *(r.action, r.grasp, r.bin),
        ]
        for number, r in records
    ]
    which = "The last" if len(rows) < len(history.records) else "All"
    yield _block(Grid(f"{which} {len(rows)}", columns, rows))


def _block(block: Block, is_open: bool = False) -> str:
    if isinstance(block, str):
        return _paragraph(block)
    if isinstance(block, TreeNode):
        return _figures({"A decision tree": draw_blocks([block])})
    classes = [' class="number"' if block.is_numeric(i) else "" for i in range(len(block.columns))]

    def row(tag: str, texts: Sequence[str]) -> str:
        cells = (f"<{tag}{c}>{escape(t)}</{tag}>" for c, t in zip(classes, texts, strict=True))
        return f"<tr>{''.join(cells)}</tr>"

    header, *rows = block.texts()
    table = "\n".join([row("th", header), *(row("td", texts) for texts in rows)])
    summary = f"<summary>{_escape(block.title)}</summary>"
    return f"<details{' open' if is_open else ''}>{summary}<table>{table}</table></details>"


def _figures(by_description: Mapping[str, Figure]) -> str:
    svgs = (to_svg(figure, description) for description, figure in by_description.items())
    return f'<div class="figures">{"".join(svgs)}</div>'


def _paragraph(text: str) -> str:
    return f"<p>{_escape(text)}</p>"


def _escape(text: str) -> str:
    return escape(printable(text))
