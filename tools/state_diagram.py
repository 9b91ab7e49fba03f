"""Write the lifecycle's state diagram into the architecture page, from its table."""

import re

from robocsl.mission.lifecycle import TRANSITIONS, Lifecycle
from tools.common import ROOT

PAGE = ROOT / "docs" / "explanation" / "architecture.md"


def diagram() -> str:
    """In Mermaid. A way out of every state is drawn once, from a box around the others."""
    outside = {end for _, start, end in TRANSITIONS if start == "*"}
    inner, outer = [f"[*] --> {Lifecycle().state.name}"], []
    for trigger, start, end in TRANSITIONS:
        arrow = f"{getattr(start, 'name', 'any')} --> {end.name}: {trigger}"
        (outer if outside & {start, end} else inner).append(arrow)
    lines = ['state "Any other state" as any {', *(f"  {line}" for line in inner), "}", *outer]
    return "\n".join(["```mermaid", "stateDiagram-v2", *(f"  {line}" for line in lines), "```"])


if __name__ == "__main__":
    text = PAGE.read_text("utf-8")
    PAGE.write_text(re.sub(r"```mermaid\nstateDiagram.*?```", diagram(), text, flags=re.S), "utf-8")
