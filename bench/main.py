"""Times this project beside its peers. Run it through scripts/bench."""

import argparse
import contextlib
import tempfile
import warnings

import bits
import calls
import commands
import gpu
import networks
import optima
import passes
import polars
import real
import sklearn
import text
import torch
import torch_perceptron

SECTIONS = {
    section.__name__: section
    for section in (
        passes.passes,
        passes.other_shapes,
        passes.through_train,
        passes.bandwidth,
        passes.sparse_passes,
        passes.pocket,
        passes.classes,
        optima.exact,
        optima.margins,
        real.real,
        commands.csv,
        commands.libsvm,
        text.text,
        commands.small,
        commands.nonlinear,
        commands.nonlinear_sparse,
        networks.networks,
        bits.bits,
        gpu.gpu,
        calls.calls,
        commands.compare,
        commands.verdicts,
        commands.startup,
        commands.memory,
        commands.growth,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a tenth of the rows, and fewer cases")
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; default: all")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - SECTIONS.keys():  # `choices` fails on an empty list.
        parser.error(f"there is no section {unknown.pop()}")

    warnings.simplefilter("ignore")  # Peers warn of their iteration limits; the quality shows it.
    print(f"{torch_perceptron.version()} on {torch.get_num_threads()} threads,")
    print(f"beside scikit-learn {sklearn.__version__} and polars {polars.__version__}")
    slow = ("small", "nonlinear_sparse", "networks", "text", "verdicts") if arguments.quick else ()
    for name in arguments.sections or [name for name in SECTIONS if name not in slow]:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            SECTIONS[name](10 if arguments.quick else 1)


if __name__ == "__main__":
    main()
