"""What a search for subtypes found, in plain sentences."""

from typing import TYPE_CHECKING

from gnnrai.analysis import sample_groups, subtype_survival, survival
from gnnrai.data import adjustments
from gnnrai.data.column_titles import column_title, column_titles
from gnnrai.errors import counted, listed, some
from gnnrai.stats import consensus
from gnnrai.stats.false_discoveries import SIGNIFICANT

if TYPE_CHECKING:
    from gnnrai.analysis.subtyping import Subtypes

_FEW_PEOPLE = 100


def verdict(found: "Subtypes") -> str:
    if not found.count:
        return _none_found(found)
    sizes = listed([f"{size:,}" for size in found.groups.value_counts(sort=False)])
    row = found.candidates.set_index("subtypes").loc[found.count]
    nuisances = followed(found)
    if not found.is_distinct:
        opening = (
            f"These {found.count} groups, of {sizes} samples, are not distinct subtypes. At least two of them have no "
            "clear and stable gap between them, so that line is a choice."
        )
    elif nuisances:
        opening = (
            f"The samples fall into {found.count} distinct groups, of {sizes} samples, but these follow "
            f"{listed(column_titles(nuisances, found.cohort.name))}. Do not take them for subtypes yet."
        )
    else:
        opening = (
            f"The samples fall into {found.count} distinct subtypes, of {sizes} samples. Even the least stable holds "
            f"together in {row['stability']:.0%} of resamples."
        )
    return " ".join(filter(None, [opening, _columns(found), _survival(found)]))


def _none_found(found: "Subtypes") -> str:
    table = found.candidates
    has_gaps = (table["p_value"] <= consensus.LEVEL) & (table["separation"] >= consensus.LEAST_DEPTH)
    reason = "The samples differ by degrees, with no clear gap between any groups."
    if has_gaps.any():
        reason = "There is a hint of groups, but their members change when the samples are drawn again."
    people = found.samples["clustered"].sum()
    power = f" With only {people} people, a small or weak subtype could be missed." if people < _FEW_PEOPLE else ""
    return f"No distinct subtypes were found. {reason}{power}"


def _columns(found: "Subtypes") -> str:
    linked = found.columns["column"][found.columns["q_value"] <= SIGNIFICANT]
    return f"They differ in {some(linked, 4)}." if len(linked) else ""


def _survival(found: "Subtypes") -> str:
    patients = subtype_survival.patients(found.cohort, found.groups)
    if patients.empty:
        return ""
    p_value = subtype_survival.log_rank_p(patients)
    finding = "Their survival differs" if p_value <= SIGNIFICANT else "Their survival does not clearly differ"
    return f"{finding} (log-rank {survival.p_text(p_value)})."


def followed(found: "Subtypes") -> dict[str, list[tuple[str, str]]]:
    """The columns that are no subtype of a disease but tell subtypes apart, each with those pairs of subtypes."""
    if not found.count:
        return {}
    design = found.cohort.design
    of_gaps = [sample_groups.missing_values_name(layer) for layer in found.space.layers]
    groups = found.samples["subtype"][found.samples["clustered"]]
    pairs = {}
    for name, column in found.described.items():
        is_technical = name in (design.batch, design.split, *of_gaps) or adjustments.names_something_technical(name)
        if is_technical or adjustments.is_sex(column):
            pairs[name] = sample_groups.told_apart(column, groups)
    return {name: of_column for name, of_column in pairs.items() if of_column}


def warnings(found: "Subtypes") -> list[str]:
    result = []
    for name, pairs in followed(found).items():
        title = column_title(name, found.cohort.name)
        which = some([f"{first} from {second}" for first, second in pairs], 3)
        if len(pairs) == found.count * (found.count - 1) // 2:
            which = "the groups apart"
        if name not in found.cohort.samples:
            advice = "Sample quality or depth may be the cause. Leave out the poorest samples and look again."
        elif name in found.space.adjusted_for:
            advice = "Adjusting for it did not remove that. Look within one of its values at a time."
        else:
            advice = "Adjust for it and look again (--adjust-for)."
        result.append(f"The column {title} alone mostly tells {which}. {advice}")
    return result


def notes(found: "Subtypes") -> list[str]:
    space = found.space
    samples = found.samples
    adjusted = f", adjusted for {space.adjustment}" if space.adjusted_for else ""
    result = [f"Searched: {space.title} of {counted(len(samples), 'sample')}{adjusted}."]
    if space.adjusted_for:
        result.append("Adjusting also hides any subtype that follows those columns.")
    unchosen = len(found.cohort.samples) - len(samples) - space.lacking
    if unchosen:
        result.append(f"Left out by your choice: {counted(unchosen, 'sample')}.")
    if space.note:
        result.append(space.note)
    if samples["outlier"].any():
        result.append(f"Far from all others, and so in no subtype: {counted(samples['outlier'].sum(), 'sample')}.")
    placed = (~samples["clustered"] & ~samples["outlier"]).sum()
    if placed:
        result.append(
            f"The search used {samples['clustered'].sum():,} samples, each of a different person. The other "
            f"{placed:,} take the subtype of the samples that are most like them."
        )
    return result
