"""The `robocsl survey` command."""

from itertools import islice, product
from pathlib import Path
from typing import Annotated

from typer import Option

from robocsl.ui.cli.options import JsonOption, NoiseOption, PresetOption, SceneOption, SeedOption
from robocsl.ui.cli.output import print_figures, progress


def command(
    robot: PresetOption = "hero2000",
    scene: SceneOption = None,
    distances: Annotated[int, Option(min=1, metavar="N", help="How many distances to pick.")] = 3,
    orientations: Annotated[
        int, Option(min=1, metavar="N", help="How many orientations to pick.")
    ] = 4,
    rounds: Annotated[
        int, Option(min=1, metavar="N", help="How many times to measure each kind of object.")
    ] = 3,
    seed: SeedOption = 0,
    noise: NoiseOption = 1.0,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Write preferred.yaml, table.csv and problem.yaml here."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Find the distances and orientations that best tell a scene's objects apart."""
    from robocsl.config.robot import load_robot
    from robocsl.config.scene import load_scene
    from robocsl.mission.scene.survey import Separations, measure_fully, survey_scene
    from robocsl.runtime import assembly
    from robocsl.storage import survey as files

    spec = load_robot(robot)
    scene_spec = load_scene(spec, scene)
    surveyed = survey_scene(scene_spec, has_base=spec.base is not None)
    surveyor, world = assembly.simulated_robot(spec, surveyed, noise, seed)
    if out is not None:
        files.prepare_folder(out, scene)
    count = rounds * len(scene_spec.objects)
    with progress("Surveying", count) as step:
        samples = list(islice(measure_fully(surveyor, world, step), count))
    separations = Separations(surveyor, samples)
    choice = separations.choose(distances, orientations)
    if out is not None:
        picked = set(product(choice.viewpoints.distances, choice.viewpoints.orientations))
        kept = [m for m in surveyor.measurements if surveyor.sensing[m.name].viewpoint in picked]
        files.write_scene(out, choice.viewpoints, scene)
        files.write_table(out, kept, samples)
        files.write_problem(out, scene_spec, kept, samples)
    figures = {
        **files.in_words(choice.viewpoints),
        "hardest_pair": list(choice.hardest_pair),
        "hardest_separation": choice.hardest_separation,
        "separation": choice.separation,
        "separation_before": separations.judge(scene_spec.viewpoints).separation,
        "objects": count,
        "measurements_each": len(surveyor.measurements),
    }
    print_figures(figures, as_json)
