"""Zone a strain field, and map how well each cell fits its zone.

python examples/strain_zones.py                                 # a hole in a plate
python examples/strain_zones.py nodes.txt --delimiter ';' --xy 1 2 --strains 7 8 9 10
python examples/strain_zones.py grid.txt --displacements 2 3   # x, y, u, v on a regular grid
"""

import argparse

import clusterfit as cf
import numpy as np


def plate_with_hole(size: int = 512, poisson: float = 0.3) -> np.ndarray:
    """Kirsch's strains xx, yy and xy around a unit hole under unit tension along x; NaN inside."""
    y, x = np.mgrid[-4 : 4 : size * 1j, -4 : 4 : size * 1j]
    near = np.where(np.hypot(x, y) >= 1, 1 / (x**2 + y**2), np.nan)
    twice = 2 * np.arctan2(y, x)
    fourfold = near - 1.5 * near**2
    xx = 1 - 1.5 * near * np.cos(twice) - fourfold * np.cos(2 * twice)
    yy = -0.5 * near * np.cos(twice) + fourfold * np.cos(2 * twice)
    xy = -0.5 * near * np.sin(twice) - fourfold * np.sin(2 * twice)
    return np.stack([xx - poisson * yy, yy - poisson * xx, (1 + poisson) * xy], axis=-1)


def displacement_gradient(positions: np.ndarray, displacements: np.ndarray) -> np.ndarray:
    """du/dy, du/dx, dv/dy and dv/dx on the grid that the positions fill, in any order."""
    (xs, columns), (ys, rows) = (np.unique(axis, return_inverse=True) for axis in positions.T)
    grids = np.full((2, len(ys), len(xs)), np.nan)
    grids[:, rows, columns] = displacements.T
    return np.stack([slope for grid in grids for slope in np.gradient(grid, ys, xs)], axis=-1)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("path", nargs="?", help="a text table; lines that start with # are skipped")
    parser.add_argument("--delimiter", help="by default, white space")
    parser.add_argument("--xy", type=int, nargs=2, default=[0, 1], help="position columns, from 0")
    kinds = parser.add_mutually_exclusive_group()
    kinds.add_argument("--strains", type=int, nargs="+", help="the columns of a node list")
    kinds.add_argument("--displacements", type=int, nargs=2, help="the columns u and v of a grid")
    parser.add_argument(
        "--zones", type=int, nargs="+", default=[5], help="several: the vote chooses"
    )
    parser.add_argument("--plot", metavar="IMAGE", default="zones.png")
    arguments = parser.parse_args()

    coordinates = None
    if arguments.path is None:
        field = plate_with_hole()
    elif not (arguments.strains or arguments.displacements):
        parser.error("say what the file holds, with --strains or --displacements")
    else:
        columns = arguments.xy + (arguments.strains or arguments.displacements)
        table = np.loadtxt(
            arguments.path, delimiter=arguments.delimiter, usecols=columns, encoding="utf-8-sig"
        )
        if arguments.strains:
            coordinates, field = table[:, :2], table[:, 2:]
        else:
            field = displacement_gradient(table[:, :2], table[:, 2:])

    result = cf.zone(field, arguments.zones)
    print(result)
    for number, medoid in enumerate(result.medoids):
        cells = result.silhouette[result.labels == number]
        print(
            f"zone {number}: {len(cells):7,} cells, "
            f"silhouette {cells.mean():.2f}, medoid {medoid.round(4)}"
        )

    from clusterfit import plot

    plot.zones(result, coordinates=coordinates)[0].figure.savefig(arguments.plot)
    print(f"The maps are in {arguments.plot}")


if __name__ == "__main__":
    main()
