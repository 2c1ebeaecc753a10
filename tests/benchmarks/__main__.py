"""`make bench`, or `make bench ROWS="gate run"`. Each `rows_NAME.py` has a `measure(bench)`."""

import importlib
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.harness import Bench

available = sorted(path.stem[5:] for path in Path(__file__).parent.glob("rows_*.py"))
if unknown := set(sys.argv[1:]) - set(available):
    sys.exit(f"no rows named {', '.join(unknown)}; there are {', '.join(available)}")
with tempfile.TemporaryDirectory(prefix="evalgit-bench-") as folder:
    bench = Bench(Path(folder))
    for name in sys.argv[1:] or available:
        print(f"\n{name}")
        importlib.import_module(f"tests.benchmarks.rows_{name}").measure(bench)
