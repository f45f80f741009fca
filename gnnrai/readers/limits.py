"""How much input is accepted. docs/importing.md lists these."""

from gnnrai.errors import UserError

MAX_BYTES = 8 * 2**30
"""Of one file, after decompression."""
MAX_XML_BYTES = 2**30
"""Of a workbook or GraphML file, which take far longer to parse."""
MAX_LINES = 20_000_000
MAX_LINE_LENGTH = 2**26
MAX_VALUES = 400_000_000
MAX_SAMPLES = 100_000
MAX_FEATURES = 1_000_000
MAX_SHEET_CELLS = 5_000_000


def require_within(file_name: str, amount: float, limit: int, unit: str) -> None:
    if amount > limit:
        size = f"{limit / 2**30:g} GiB" if unit == "bytes" else f"{limit:,} {unit}"
        raise UserError(f"{file_name} holds more than the limit of {size}. Leave out what you do not need.")


def require_matrix_within(file_name: str, samples: int, features: int) -> None:
    require_within(file_name, samples, MAX_SAMPLES, "samples")
    require_within(file_name, features, MAX_FEATURES, "features")
    require_within(file_name, samples * features, MAX_VALUES, "values")
