"""Whether this computer's GPU, the drawing of figures and the catalogue's addresses work."""

from concurrent.futures import ThreadPoolExecutor
from typing import Literal, NamedTuple

import pandas as pd

from gnnrai.errors import some
from gnnrai.exports import images
from gnnrai.jobs import devices
from gnnrai.sources import addresses, catalogue


class _Result(NamedTuple):
    part: str
    status: Literal["works", "absent", "fails"]
    finding: str
    advice: str = ""


def check(offline: bool = False) -> pd.DataFrame:
    """Find out whether the GPU, the saving of figures and the catalogue's addresses work. Nothing is downloaded.

    Args:
        offline: Whether to leave out the addresses, so that no server is asked.

    Returns:
        A row for each `part`, with its `status`, the `finding` in words, and `advice` on what to do. The status is
        "works" or "fails", or "absent" where there is no GPU, which gnnrai does not need.

    Example:
        >>> gnnrai.check(offline=True)
    """
    with ThreadPoolExecutor() as pool:
        gpu = pool.submit(_gpu)
        downloads = [] if offline else _downloads()
        figures = _figures()
    return pd.DataFrame([gpu.result(), figures, *downloads])


def _gpu() -> _Result:
    name = devices.gpu_name()
    problem = devices.gpu_problem()
    if name:
        return _Result("GPU", "works", f"Training can use the {name}.")
    if problem:
        advice = (
            "Update the NVIDIA driver, and install the PyTorch for it from pytorch.org. Until then, the CPU trains."
        )
        return _Result("GPU", "fails", problem, advice)
    return _Result("GPU", "absent", "No NVIDIA GPU was found. None is needed: models train on the CPU.")


def _figures() -> _Result:
    from gnnrai.plots import theme

    figure = theme.new_figure("A trial", False, pd.DataFrame(), "").add_scatter(y=[1, 2])
    try:
        for form in images.FORMATS:
            images.image(figure, "single", form)
    except Exception as error:  # A compiled library that is missing or unfit for this system can fail in any way.
        reason = str(error).partition("\n")[0][:200]
        advice = "Install gnnrai again, in a new environment. Pages and reports still show their figures."
        return _Result("Figures", "fails", f"A trial figure could not be saved: {reason}", advice)
    return _Result("Figures", "works", "Figures can be saved as SVG, PDF and PNG.")


def _downloads() -> list[_Result]:
    """A result for each server that works, and for each way in which one does not."""
    answers = addresses.answers(catalogue.entries().values())
    results = []
    for place in dict.fromkeys(answer.place for answer in answers):
        own = [answer for answer in answers if answer.place == place]
        part = f"Downloads from {place}"
        faults = dict.fromkeys(answer.fault for answer in own if answer.fault)
        if not faults:
            results.append(_Result(part, "works", "Every file of the catalogue that is kept there can be fetched."))
        for fault in faults:
            names = dict.fromkeys(answer.entry.name for answer in own if answer.fault == fault)
            results.append(_Result(part, "fails", f"Cannot fetch {some(names, 5)}: {fault.reason}.", fault.advice))
    return results
