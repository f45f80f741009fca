"""Build data/transcription-factors.txt: the genes annotated with DNA-binding transcription factor activity.

apt-get download r-bioc-org.hs.eg.db && dpkg -x r-bioc-org.hs.eg.db*.deb org
python scripts/build_transcription_factors.py org/usr/lib/R/site-library/org.Hs.eg.db/extdata/org.Hs.eg.sqlite
"""

import sqlite3
import sys
from pathlib import Path

from gnnrai.data import genes

QUERY = "select distinct gene_id from go_mf_all join genes using (_id) where go_id = 'GO:0003700'"

if __name__ == "__main__":
    symbols = genes.to_symbols(entrez for (entrez,) in sqlite3.connect(sys.argv[1]).execute(QUERY))
    lines = "".join(f"{symbol}\n" for symbol in sorted(set(symbols.values())))
    (Path(__file__).parents[1] / "data" / "transcription-factors.txt").write_text(lines)
