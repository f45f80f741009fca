"""Which of a cBioPortal study's files hold what. Its meta files tell that; a file without one goes by its name."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from gnnrai.errors import UserError, some
from gnnrai.sources.study_archive import members

PATIENTS = "patients"
SAMPLES = "samples"
PANELS = "panels"
MUTATION = "mutation"
METHYLATION = "methylation"
LAYERS = ("mrna", "cnv", METHYLATION, "protein", "mirna", MUTATION)
_ROLES_BY_TYPE = {
    "PATIENT_ATTRIBUTES": PATIENTS,
    "SAMPLE_ATTRIBUTES": SAMPLES,
    "GENE_PANEL_MATRIX": PANELS,
    "MRNA_EXPRESSION": "mrna",
    "COPY_NUMBER_ALTERATION": "cnv",
    "METHYLATION": METHYLATION,
    "PROTEIN_LEVEL": "protein",
    "MUTATION_EXTENDED": MUTATION,
}
_ROLES_BY_NAME = {
    r"(bcr_)?clinical(_data)?_patient": PATIENTS,
    r"(bcr_)?clinical(_data)?_sample": SAMPLES,
    r"gene(_panel)?_matrix": PANELS,
    r"(mrna|rna_seq|expression|mirna).*": "mrna",
    r"(linear_|log2_?)?cna": "cnv",
    r"methylation.*": METHYLATION,
    r"rppa|protein_quantification": "protein",
    r"mutations(_extended)?": MUTATION,
}
_NO_MATRIX = ("SEG", "DISCRETE_LONG")
_Z_SCORES = re.compile(r"z.?score", re.IGNORECASE)
_NORMAL_TISSUE = re.compile(r"_normals?[_.]", re.IGNORECASE)
_OPENING_BYTES = 2**22
_PLAIN_FILE_NAME = re.compile(r"\w[\w .()+-]{0,100}")


class Profile(NamedTuple):
    """A data file. `description` is its name with its meta file's id, and `columns` counts its header's cells."""

    path: PurePosixPath
    role: str
    description: str
    columns: int
    is_z_scores: bool

    @property
    def platforms(self) -> set[str]:
        """The methylation arrays that it names."""
        return {f"HM{number}" for number in re.findall(r"(?<![0-9])(27|450)(?![0-9])", self.description)}


@dataclass(frozen=True)
class Contents:
    """`chosen` holds the files to read for each role. `sequenced` lists the samples that were tested for mutations."""

    chosen: dict[str, list[Profile]]
    sequenced: list[str]
    notes: list[str]


def find_contents(source: Path) -> Contents:
    """For each layer, the file with the most samples is chosen. Z-scores are a last resort."""
    fields_by_path = {}
    columns = {}
    for path, content in members(source):
        if _PLAIN_FILE_NAME.fullmatch(path.name):
            lines = _opening_lines(content)
            if any(line.startswith("cancer_study_identifier") for line in lines):
                fields_by_path[path] = _fields(lines)
            elif lines:
                columns[path] = lines[0].count("\t") + 1
    metas = {path.parent / own["data_filename"]: own for path, own in fields_by_path.items() if "data_filename" in own}
    profiles = [_profile(path, metas.get(path, {}), count) for path, count in columns.items()]
    folder = _study_folder(source, [profile.path.parent for profile in profiles if profile.role == PATIENTS])
    described = {
        path.parent / own.get("data_filename", "") for path, own in fields_by_path.items() if path.parent == folder
    }

    by_role = defaultdict(list)
    for profile in profiles:
        if profile.role and (profile.path.parent == folder or profile.path in described):
            by_role[profile.role].append(profile)
    chosen = {role: _best(own) for role, own in by_role.items()}
    used = [profile.path for own in chosen.values() for profile in own]
    unused = [
        profile.path.name
        for profile in profiles
        if profile.path not in used and not profile.is_z_scores and profile.path in described
    ]
    absent = [path.name for path in sorted(described & set(metas) - set(columns))]
    notes = [f"These files of the study were not read: {some(unused, 8)}."] if unused else []
    if absent:
        notes.append(f"The meta files name files that the study lacks: {some(absent)}.")
    case_lists = [own for own in fields_by_path.values() if own.get("stable_id", "").endswith("_sequenced")]
    sequenced = [sample for own in case_lists for sample in own.get("case_list_ids", "").split()]
    return Contents(chosen, sequenced, notes)


def _opening_lines(content: IO[bytes]) -> list[str]:
    """Without comments and blank lines."""
    text = content.read(_OPENING_BYTES).decode("utf-8-sig", "replace")
    return [line for line in text.splitlines() if line.strip() and not line.startswith("#")]


def _fields(lines: list[str]) -> dict[str, str]:
    """A meta file and a case list have a line of "name: value" for each field."""
    parts = [line.partition(":") for line in lines]
    return {name.strip(): value.strip() for name, _, value in parts}


def _profile(path: PurePosixPath, meta: dict[str, str], columns: int) -> Profile:
    description = f"{path.name} {meta.get('stable_id', '')}".lower()
    datatype = meta.get("datatype", "").upper()
    if meta:
        kind = meta.get("generic_assay_type") or meta.get("genetic_alteration_type", "")
        role = _ROLES_BY_TYPE.get(kind.upper()) or _ROLES_BY_TYPE.get(datatype, "")
    else:
        fitting = (
            role for stem, role in _ROLES_BY_NAME.items() if re.fullmatch(rf"data_({stem})\.txt", path.name, re.I)
        )
        role = next(fitting, "")
    if role == "mrna" and "mirna" in description:
        # The portal files miRNA under mRNA, and some studies merge the two.
        role = "" if "merged" in description else "mirna"
    if datatype in _NO_MATRIX or _NORMAL_TISSUE.search(path.name):
        role = ""
    is_z_scores = bool(_Z_SCORES.search(f"{datatype} {path.name}"))
    return Profile(path, role, description, columns, is_z_scores)


def _study_folder(source: Path, folders: list[PurePosixPath]) -> PurePosixPath | None:
    """The outermost folder that has a table of patients."""
    outermost = sorted({folder for folder in folders if not any(other in folder.parents for other in folders)})
    if len(outermost) > 1:
        raise UserError(f"{source.name} holds several studies: {some(outermost)}. Give the folder of one.")
    return outermost[0] if outermost else None


def _best(profiles: list[Profile]) -> list[Profile]:
    """One file or, where TCGA measured some tumours on HM450 and the others on HM27, both in that order."""

    def merit(profile: Profile) -> tuple[bool, bool, int, str]:
        # A phosphoproteome has the type of a proteome. Of equals, continuous copy numbers come last in the alphabet.
        samples = 0 if profile.role == MUTATION else profile.columns
        return not profile.is_z_scores, "phospho" not in profile.description, samples, profile.path.name.lower()

    best_first = sorted(profiles, key=merit, reverse=True)
    if best_first[0].role != METHYLATION or not best_first[0].platforms:
        return best_first[:1]
    merged = [profile for profile in best_first if len(profile.platforms) > 1]
    singles = [[profile for profile in best_first if profile.platforms == {name}] for name in ("HM450", "HM27")]
    return merged[:1] or [own[0] for own in singles if own]
