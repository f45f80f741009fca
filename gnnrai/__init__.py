"""Biomarkers from multi-omics cohorts, with graph neural networks that know biology. See docs/python.md.

__init__.pyi lists the public names. Each loads on first use, so that servers and workers start sooner.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
