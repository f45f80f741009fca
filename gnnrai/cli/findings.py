"""What a command prints of a finished run or panel."""

from gnnrai.analysis import confounding, findings
from gnnrai.analysis.run import Run


def print_findings(run: Run) -> None:
    if run.manifest.about.simulated:
        print(findings.SIMULATED)
    for line in (*run.manifest.notes, *findings.findings(run), confounding.confounding_warning(run)):
        if line:
            print(line)
