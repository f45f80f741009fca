"""What a command prints of a finished run or panel."""

from gnnrai.analysis import confounding, findings, sampling
from gnnrai.analysis.run import Run


def print_findings(run: Run) -> None:
    if run.manifest.about.simulated:
        print(findings.SIMULATED)
    warning = confounding.confounding_warning(run)
    for line in (*run.manifest.notes, *findings.findings(run), *sampling.sentences(run), warning):
        if line:
            print(line)
