"""Groups of targets."""

from fly.module import targets
from fly.task.failures import misuse

CDNA = ("gfx942", "gfx950")
# A task runs on these unless it says otherwise. Only for these does Fly write the machine code
# itself, and so know a kernel's registers and loops: NVIDIA's driver compiles PTX further.
AMD = (*CDNA, "gfx1100", "gfx1201", "gfx1250")


def known_targets(names: tuple[str, ...]) -> tuple[str, ...]:
    for target in names:
        if target not in targets():
            raise misuse(f"unknown target {target!r}: Fly knows {', '.join(targets())}")
    return names
