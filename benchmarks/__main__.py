"""`python -m benchmarks [NAME ...]` runs the named benchmarks, or all, one at a time."""

import importlib
import pkgutil
import sys

import benchmarks

names = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
for name in sys.argv[1:] or [name for name in names if name != "__main__"]:
    module = importlib.import_module(f"benchmarks.{name}")
    if hasattr(module, "main"):
        print(f"\n{name}: {module.__doc__}", flush=True)
        module.main()
